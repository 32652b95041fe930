/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/settings/words.h"

#include "preload/common/base/text.h"

#define SEPARATORS "," BLANKS

bool word_is_blank(const char *text)
{
	return text[strspn(text, BLANKS)] == '\0';
}

static int lower(char letter)
{
	return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static int fold(char letter)
{
	return letter == '_' ? '-' : lower(letter);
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

static bool is_between(char letter, char first, char last, enum letter_case letter_case)
{
	if (letter_case == ANY_CASE)
		return lower(letter) >= lower(first) && lower(letter) <= lower(last);
	return letter >= first && letter <= last;
}

/* Matches one letter, and returns the rest of the pattern, or NULL. */
static const char *match_letter(const char *at, const char *end, char letter,
				enum letter_case letter_case)
{
	const char *close = *at == '[' ? memchr(at, ']', (size_t)(end - at)) : NULL;
	bool is_negated, is_in_class = false;

	if (!close)
		return *at == '?' || is_between(letter, *at, *at, letter_case) ? at + 1 : NULL;
	is_negated = at[1] == '!' || at[1] == '^';
	for (at += 1 + is_negated; at < close; at++) {
		char first = *at;

		if (at + 2 < close && at[1] == '-')
			at += 2;
		is_in_class |= is_between(letter, first, *at, letter_case);
	}
	return is_in_class != is_negated ? close + 1 : NULL;
}

/* Not fnmatch(), which consults the locale and may allocate. */
bool word_matches(struct word pattern, struct word text, enum letter_case letter_case)
{
	const char *at = pattern.begin, *after_star = NULL, *retry = NULL, *rest;

	while (text.begin < text.end) {
		if (at < pattern.end && *at == '*') {
			after_star = ++at;
			retry = text.begin;
		} else if (at < pattern.end &&
			   (rest = match_letter(at, pattern.end, *text.begin, letter_case))) {
			at = rest;
			text.begin++;
		} else if (after_star) {
			at = after_star;
			text.begin = ++retry;
		} else {
			return false;
		}
	}
	return at + strspn(at, "*") >= pattern.end;
}

bool word_patterns_match(const char *patterns, const char *path)
{
	struct word name = word_of(text_base_name(path));

	for (size_t length; (length = next_item(&patterns)); patterns += length)
		if (word_matches((struct word){ patterns, patterns + length }, name, CASE_MATTERS))
			return true;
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
