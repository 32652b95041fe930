/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Words as people type them. The application's locale has no say in any of this. */

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"

bool word_is_blank(const char *text);

/* Are the first characters of both the same, but for letter case and "-" against "_"? */
bool word_starts_alike(const char *a, const char *b, size_t length);

/* Is the word, less any blanks around it, like one of the choices, which spaces divide? */
bool word_is_among(const char *word, const char *choices);

/* Does one of the patterns, which commas or blanks divide, match the program? They know * and ?. */
bool word_patterns_match(const char *patterns, const char *program);

/* For the name of a file: turns all but letters, digits, "-" and the given others into "_". */
void word_make_safe(char *name, const char *also_allowed);
