/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/settings/patterns.h"

#include "preload/common/base/text.h"
#include "preload/common/settings/words.h"

#define SEPARATORS ",;:|\"'"
/* What typographic quotes and dashes begin with in UTF-8. */
#define TYPOGRAPHY "\xe2\x80"

typedef bool item_matcher(struct word item, const char *text);

static struct word trimmed(struct word word)
{
	while (word.begin < word.end && strchr(BLANKS, *word.begin))
		word.begin++;
	while (word.begin < word.end && strchr(BLANKS, word.end[-1]))
		word.end--;
	return word;
}

/* "[gdb, solver[0-9]]" is a list in brackets, but "[gl]db, solver[0-9]" is not. */
static struct word without_brackets(const char *text)
{
	struct word list = trimmed(word_of(text));
	const char *at = list.begin;

	for (int depth = 0; at < list.end; at++) {
		depth += (strchr("[({", *at) != NULL) - (strchr("])}", *at) != NULL);
		if (depth <= 0)
			break;
	}
	return at > list.begin && at + 1 == list.end ? (struct word){ list.begin + 1, at } : list;
}

bool patterns_are_plain(const char *text)
{
	struct word list = without_brackets(text);
	bool in_class = false;

	for (const char *at = list.begin; at < list.end; at++) {
		bool begins_item = at == list.begin || strchr(SEPARATORS BLANKS, at[-1]);

		if (strchr("{}$\\", *at) ||
		    (begins_item && (strchr("^~!", *at) || text_starts_with(at, ".*"))) ||
		    text_starts_with(at, "//") || text_starts_with(at, TYPOGRAPHY) ||
		    (in_class ? strchr("[" SEPARATORS BLANKS, *at) != NULL : *at == ']'))
			return false;
		in_class = *at == '[' || (in_class && *at != ']');
	}
	return !in_class;
}

static bool any_item_matches(struct word list, const char *separators, item_matcher *matches,
			     const char *text)
{
	for (const char *at = list.begin; at < list.end;) {
		const char *end = MIN(at + strcspn(at, separators), list.end);
		struct word item = trimmed((struct word){ at, end });

		if (item.begin < item.end && matches(item, text))
			return true;
		at = end + 1;
	}
	return false;
}

/* A blank may divide two items or be a part of one, so both readings are tried. */
static bool list_matches(const char *list, item_matcher *matches, const char *text)
{
	return any_item_matches(without_brackets(list), SEPARATORS BLANKS, matches, text) ||
	       any_item_matches(without_brackets(list), SEPARATORS, matches, text);
}

/* Whether the pattern names this path, or a directory that it leads through. */
static bool covers(struct word pattern, const char *path)
{
	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');
		if (word_matches(pattern, (struct word){ path, end }, CASE_MATTERS))
			return true;
	}
	return false;
}

static bool matches_program(struct word pattern, const char *path)
{
	if (!memchr(pattern.begin, '/', (size_t)(pattern.end - pattern.begin)))
		return word_matches(pattern, word_of(text_base_name(path)), CASE_MATTERS);
	while (pattern.end > pattern.begin && pattern.end[-1] == '/')
		pattern.end--;
	if (*pattern.begin == '/')
		return covers(pattern, path);
	/* A relative path may begin in any directory. */
	for (const char *from = path; from; from = strchr(from + 1, '/'))
		if (covers(pattern, from + (*from == '/')))
			return true;
	return false;
}

bool patterns_match_program(const char *list, const char *path)
{
	return path[0] && list_matches(list, matches_program, path);
}

static bool matches_name(struct word pattern, const char *name)
{
	return word_matches(pattern, word_of(name), ANY_CASE);
}

bool patterns_match_name(const char *list, const char *name)
{
	return name[0] && list_matches(list, matches_name, name);
}
