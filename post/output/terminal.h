/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "preload/common/base/arena.h"

/*
 * Text for people. Whatever goes through here is only ever text: control characters become '?',
 * as does all that is not ASCII unless the locale is UTF-8. Lines end by terminal_end_line().
 */

#define TERMINAL_WIDTH 80

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_FAINT,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_BAD,
	STYLE_ACCENT,
};

struct terminal {
	FILE *file;
	bool colour; /* a terminal, and NO_COLOR is not set */
	bool unicode;
	size_t column;	/* where the next character goes */
	size_t padding; /* the part of it that is spaces not yet written */
	size_t lines;	/* ended so far */
};

struct terminal terminal_open(FILE *file);

void terminal_print(struct terminal *terminal, enum style style, const char *format, ...)
	PRINTF_LIKE(3);
/* Moves right to this column, unless it is past it. A line never ends in such spaces. */
void terminal_move_to(struct terminal *terminal, size_t column);
void terminal_end_line(struct terminal *terminal);

/*
 * Fills the rest of this line and as many more as it takes, which start at the column "indent",
 * and ends the last. It breaks at spaces and at '\n', and never within a word.
 */
void terminal_wrap(struct terminal *terminal, enum style style, size_t indent, const char *format,
		   ...) PRINTF_LIKE(4);

size_t terminal_width_of(const char *text);
/*
 * If the text is wider, "..." replaces its middle: names of hosts and functions differ at the end.
 */
const char *terminal_cut(const char *text, size_t width, struct arena *arena);
