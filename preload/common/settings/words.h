/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Words as people type them. The application's locale has no say in any of this. */

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"

bool word_is_blank(const char *text);

/* Are the first characters of both the same, but for letter case and "-" against "_"? */
bool word_starts_alike(const char *a, const char *b, size_t length);

/* Is the word, less any blanks around it, like one of the choices, which spaces divide? */
bool word_is_among(const char *word, const char *choices);

/* A part of a longer text. */
struct word {
	const char *begin, *end;
};

static inline struct word word_of(const char *text)
{
	return (struct word){ text, text + strlen(text) };
}

enum letter_case {
	CASE_MATTERS,
	ANY_CASE,
};

/* The pattern may have the shell's *, ? and [0-9]. */
bool word_matches(struct word pattern, struct word text, enum letter_case letter_case);

/* Does one of our own patterns, which commas or blanks divide, match the file's name? */
bool word_patterns_match(const char *patterns, const char *path);

/* For the name of a file: turns all but letters, digits, "-" and the given others into "_". */
void word_make_safe(char *name, const char *also_allowed);
