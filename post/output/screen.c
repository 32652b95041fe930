/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/screen.h"

#include <stdarg.h>

#include "preload/common/support/alloc.h"

#define LONGEST_TEXT 8192
#define ROOM (SCREEN_HEIGHT - 1)

struct screen_line *screen_add(struct screen *screen, const char *label, const char *format, ...)
{
	struct screen_line *line = APPEND(screen->arena, screen->lines, screen->count);
	char text[LONGEST_TEXT];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	*line = (struct screen_line){ label, FORMAT(screen->arena, "%s", text),
				      .label_style = STYLE_BOLD, .need = screen->usual_need };
	return line;
}

void screen_append(struct screen *screen, const char *separator, const char *format, ...)
{
	struct screen_line *line = &screen->lines[screen->count - 1];
	char text[LONGEST_TEXT];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	line->text =
		FORMAT(screen->arena, "%s%s%s", line->text, *line->text ? separator : "", text);
}

static size_t room_for_tag(const struct screen_line *line)
{
	return line->tag ? terminal_width_of(line->tag) + 2 : 0;
}

bool screen_append_if_room(struct screen *screen, const char *separator, const char *text)
{
	const struct screen_line *line = &screen->lines[screen->count - 1];
	size_t width = SCREEN_INDENT + terminal_width_of(line->text) +
		       terminal_width_of(separator) + terminal_width_of(text) + room_for_tag(line);

	if (*line->text && width > TERMINAL_WIDTH)
		return false;
	screen_append(screen, separator, "%s", text);
	return true;
}

static void print_line(struct terminal *terminal, const struct screen_line *line)
{
	size_t indent = line->label ? SCREEN_INDENT : 0;

	terminal_print(terminal, line->label_style, "%s", line->label ?: "");
	terminal_move_to(terminal, indent);
	if (!line->tag) {
		terminal_wrap(terminal, line->style, indent, "%s", line->text);
	} else if (indent + terminal_width_of(line->text) + room_for_tag(line) > TERMINAL_WIDTH) {
		terminal_wrap(terminal, line->style, indent, "%s (%s)", line->text, line->tag);
	} else {
		terminal_print(terminal, line->style, "%s", line->text);
		terminal_move_to(terminal, TERMINAL_WIDTH - terminal_width_of(line->tag));
		terminal_print(terminal, line->tag_style, "%s", line->tag);
		terminal_end_line(terminal);
	}
}

static size_t height_of(const struct screen_line *line)
{
	char *text = NULL;
	size_t size;
	struct terminal trial = { must_have(open_memstream(&text, &size)) };

	print_line(&trial, line);
	fclose(trial.file);
	free(text);
	return trial.lines;
}

bool screen_can_fit(const struct screen *screen)
{
	size_t used = 0;

	FOR_EACH(line, screen->lines, screen->count)
		used += line->need == NEED_ALWAYS ? height_of(line) : 0;
	return used <= ROOM;
}

/*
 * A line with an empty label continues the last line that has one, and is left out if that line is.
 */
static bool has_lost_its_head(const struct screen *screen, const bool *chosen, size_t index)
{
	size_t head = index;

	while (head > 0 && screen->lines[head].label && !screen->lines[head].label[0])
		head--;
	return head != index && !chosen[head];
}

/*
 * Chooses the most needed lines first. Those that are always needed are chosen even if they
 * overflow.
 */
static bool *choose_lines(const struct screen *screen, size_t room)
{
	bool *chosen = NEW(screen->arena, bool, screen->count);
	size_t used = 0;

	for (enum need need = NEED_ALWAYS; need <= NEED_LITTLE; need++) {
		for (size_t i = 0; i < screen->count; i++) {
			size_t height;

			if (screen->lines[i].need != need)
				continue;
			height = height_of(&screen->lines[i]);
			chosen[i] = need == NEED_ALWAYS || (used + height <= room &&
							    !has_lost_its_head(screen, chosen, i));
			used += chosen[i] ? height : 0;
		}
	}
	return chosen;
}

void screen_print(struct screen *screen, struct terminal *terminal, bool whole)
{
	const bool *chosen = choose_lines(screen, whole ? SIZE_MAX : ROOM);

	for (size_t i = 0; i < screen->count; i++) {
		if (chosen[i])
			print_line(terminal, &screen->lines[i]);
	}
}
