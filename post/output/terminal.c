/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/terminal.h"

#include <stdarg.h>

#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

static const char *const escapes[] = {
	[STYLE_BOLD] = "1",	[STYLE_FAINT] = "2", [STYLE_GOOD] = "32",
	[STYLE_WARNING] = "33", [STYLE_BAD] = "31",  [STYLE_ACCENT] = "36",
};

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

/*
 * Goes by the locale's name, since the locale that ssh passes on is often not installed on a
 * cluster.
 */
static bool locale_is_utf8(void)
{
	const char *locale = setting("LC_ALL") ?: setting("LC_CTYPE") ?: setting("LANG") ?: "C";

	return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
}

struct terminal terminal_open(FILE *file)
{
	return (struct terminal){
		.file = file,
		.colour = isatty(fileno(file)) && !setting("NO_COLOR") &&
			  !text_equal(setting("TERM") ?: "", "dumb"),
		.unicode = locale_is_utf8(),
	};
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

size_t terminal_width_of(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += !continues_character(*text);
	return width;
}

/* Prints the text, and replaces its unprintable characters in place. */
static void put(struct terminal *terminal, enum style style, char *text)
{
	bool styled = terminal->colour && style != STYLE_PLAIN;

	if (!*text)
		return;
	text_make_printable(text);
	fprintf(terminal->file, "%*s", (int)terminal->padding, "");
	if (styled)
		fprintf(terminal->file, "\033[%sm", escapes[style]);
	for (const char *byte = text; *byte; byte++) {
		if (terminal->unicode || !(*byte & 0x80))
			fputc(*byte, terminal->file);
		else if (!continues_character(*byte))
			fputc('?', terminal->file);
	}
	if (styled)
		fputs("\033[0m", terminal->file);
	terminal->padding = 0;
	terminal->column += terminal_width_of(text);
}

static char *print_to_string(const char *format, va_list arguments)
{
	char *text;

	return must_have(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

void terminal_print(struct terminal *terminal, enum style style, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = print_to_string(format, arguments);
	va_end(arguments);
	put(terminal, style, text);
	free(text);
}

static const char *skip_characters(const char *text, size_t count)
{
	for (; count > 0; count--) {
		do
			text++;
		while (continues_character(*text));
	}
	return text;
}

const char *terminal_cut(const char *text, size_t width, struct arena *arena)
{
	size_t whole = terminal_width_of(text), kept = width - MIN(width, strlen("..."));
	const char *gap;

	if (whole <= width)
		return text;
	gap = skip_characters(text, kept / 2);
	return FORMAT(arena, "%.*s...%s", (int)(gap - text), text,
		      skip_characters(gap, whole - kept));
}

void terminal_move_to(struct terminal *terminal, size_t column)
{
	if (column <= terminal->column)
		return;
	terminal->padding += column - terminal->column;
	terminal->column = column;
}

void terminal_end_line(struct terminal *terminal)
{
	fputc('\n', terminal->file);
	terminal->column = terminal->padding = 0;
	terminal->lines++;
}

/* Cuts off the next word. A quoted command is one word, if a line has room for it. */
static char *next_word(char **text, size_t room)
{
	char *word = *text, *closing;

	if (!word)
		return NULL;
	closing = *word && strchr("`'\"", *word) ? strchr(word + 1, *word) : NULL;
	if (closing && (size_t)(closing - word) + strcspn(closing, " ") <= room)
		*text = closing;
	strsep(text, " ");
	return word;
}

static void wrap_paragraph(struct terminal *terminal, enum style style, size_t indent, char *text)
{
	size_t space = 0;

	for (char *word; (word = next_word(&text, TERMINAL_WIDTH - indent));) {
		if (*word && terminal->column > indent &&
		    terminal->column + space + terminal_width_of(word) > TERMINAL_WIDTH) {
			terminal_end_line(terminal);
			terminal_move_to(terminal, indent);
		} else {
			terminal_move_to(terminal, terminal->column + space);
		}
		put(terminal, style, word);
		space = 1;
	}
	terminal_end_line(terminal);
}

void terminal_wrap(struct terminal *terminal, enum style style, size_t indent, const char *format,
		   ...)
{
	va_list arguments;
	char *text, *rest;

	va_start(arguments, format);
	rest = text = print_to_string(format, arguments);
	va_end(arguments);
	wrap_paragraph(terminal, style, indent, strsep(&rest, "\n"));
	while (rest && *rest) {
		terminal_move_to(terminal, indent);
		wrap_paragraph(terminal, style, indent, strsep(&rest, "\n"));
	}
	free(text);
}
