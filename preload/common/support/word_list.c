/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/support/word_list.h"

#include "preload/common/support/alloc.h"
#include <string.h>

size_t words_count(const char *const *words)
{
	size_t count = 0;

	while (words[count])
		count++;
	return count;
}

const char *words_join(struct arena *arena, const char *const *words, const char *separator,
		       const char *last_separator)
{
	const char *text = words[0] ? words[0] : "";

	for (size_t i = 1; words[0] && words[i]; i++)
		text = FORMAT(arena, "%s%s%s", text, words[i + 1] ? separator : last_separator,
			      words[i]);
	return text;
}

const char *words_quote(struct arena *arena, const char *word)
{
	const char *quoted = "";

	if (!strpbrk(word, " \t\n'\"\\`$&|;<>()[]{}*?!#~"))
		return word;
	for (const char *mark; (mark = strchr(word, '\'')); word = mark + 1)
		quoted = FORMAT(arena, "%s%.*s'\\''", quoted, (int)(mark - word), word);
	return FORMAT(arena, "'%s%s'", quoted, word);
}
