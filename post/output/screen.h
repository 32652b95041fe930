/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/output/terminal.h"

/* A list of labelled lines. If they do not fit one screen, the least needed are left out. */

#define SCREEN_HEIGHT 24
#define SCREEN_INDENT 12

/* How much a line is needed. Lines of the last kind are left out first. */
enum need {
	NEED_ALWAYS,
	NEED_GREATLY,
	NEED_MUCH,
	NEED_SOME,
	NEED_LITTLE,
};

struct screen_line {
	const char *label; /* NULL: the text starts at the left edge */
	const char *text;
	const char *tag; /* at the right edge; may be NULL */
	enum style label_style, style, tag_style;
	enum need need;
};

struct screen {
	struct screen_line *lines;
	size_t count;
	struct arena *arena;
	enum need usual_need; /* what the lines that are added next start with */
};

/* The pointer is valid until the next line is added. */
struct screen_line *screen_add(struct screen *screen, const char *label, const char *format, ...)
	PRINTF_LIKE(3);
/* Adds to the last line, after the separator unless that line is empty. */
void screen_append(struct screen *screen, const char *separator, const char *format, ...)
	PRINTF_LIKE(3);
/* The same, if the line is empty or this fits on it. */
bool screen_append_if_room(struct screen *screen, const char *separator, const char *text);

/* Whether the lines that are always needed fit the screen. */
bool screen_can_fit(const struct screen *screen);

/* Leaves out lines until it fits, with one to spare for the prompt, unless it is to be whole. */
void screen_print(struct screen *screen, struct terminal *terminal, bool whole);
