/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/settings/words.h"

#include "preload/common/base/text.h"

#define SEPARATORS "," BLANKS

bool word_is_blank(const char *text)
{
	return text[strspn(text, BLANKS)] == '\0';
}

static int fold(char letter)
{
	if (letter >= 'A' && letter <= 'Z')
		return letter - 'A' + 'a';
	return letter == '_' ? '-' : letter;
}

bool word_starts_alike(const char *a, const char *b, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (!a[i] || fold(a[i]) != fold(b[i]))
			return false;
	return true;
}

/* Moves to the list's next item and gives its length, which is 0 at the end. */
static size_t next_item(const char **list)
{
	*list += strspn(*list, SEPARATORS);
	return strcspn(*list, SEPARATORS);
}

bool word_is_among(const char *word, const char *choices)
{
	word += strspn(word, BLANKS);
	for (size_t length; (length = next_item(&choices)); choices += length)
		if (word_starts_alike(word, choices, length) && word_is_blank(word + length))
			return true;
	return false;
}

/* Not fnmatch(), which consults the locale and may allocate. */
static bool matches(const char *pattern, const char *end, const char *text)
{
	const char *after_star = NULL, *retry = NULL;

	while (*text) {
		if (pattern < end && *pattern == '*') {
			after_star = ++pattern;
			retry = text;
		} else if (pattern < end && (*pattern == '?' || *pattern == *text)) {
			pattern++;
			text++;
		} else if (after_star) {
			pattern = after_star;
			text = ++retry;
		} else {
			return false;
		}
	}
	return pattern + strspn(pattern, "*") >= end;
}

bool word_patterns_match(const char *patterns, const char *program)
{
	for (size_t length; (length = next_item(&patterns)); patterns += length) {
		bool is_path = memchr(patterns, '/', length);

		if (matches(patterns, patterns + length,
			    is_path ? program : text_base_name(program)))
			return true;
	}
	return false;
}

void word_make_safe(char *name, const char *also_allowed)
{
	for (; *name; name++) {
		bool is_letter = (*name >= 'a' && *name <= 'z') || (*name >= 'A' && *name <= 'Z');

		if (!is_letter && !strchr(DIGITS "-", *name) && !strchr(also_allowed, *name))
			*name = '_';
	}
}
