/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/settings/site_file.h"

#include <errno.h>

#include "preload/common/base/layout.h"
#include "preload/common/base/text.h"
#include "preload/common/settings/words.h"

#define FILE_BYTES_MAX 65536
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define WARNINGS_MAX 8

static const struct setting *find_setting(const char *name)
{
	FOR_EACH(setting, settings_table, SETTING_COUNT)
		if (word_is_among(name, setting->name) || word_is_among(name, setting->variable))
			return setting;
	return NULL;
}

/* A comment begins with one of these marks, at the start or after a blank. */
static char *without_comment(char *value, const char *marks)
{
	char *end = value + strcspn(value, marks);

	while (*end && end > value && !strchr(BLANKS, end[-1]))
		end += 1 + strcspn(end + 1, marks);
	*end = '\0';
	return text_trim(value);
}

/*
 * Takes off the quotes and a comment. NULL if a quote is left open, or if more follows it in what
 * is no list.
 */
static char *bare_value(char *value, const struct setting *setting)
{
	bool is_list = setting->type == SETTING_PATTERNS || setting->type == SETTING_LIST;
	const char *marks = is_list ? "#" : "#;";
	char *end;

	if (value[0] != '"' && value[0] != '\'')
		return without_comment(value, marks);
	end = strchr(value + 1, value[0]);
	if (!end)
		return NULL;
	if (!strchr(marks, end[1 + strspn(end + 1, BLANKS)]))
		return setting->type == SETTING_PATTERNS ? without_comment(value, marks) : NULL;
	*end = '\0';
	return value + 1;
}

/* Returns what is wrong with the line, or NULL. */
static const char *parse_line(struct site_file *file, char *line, struct arena *arena)
{
	const struct setting *setting;
	struct settings trial;
	const char *earlier;
	char *value;

	line = text_trim(line);
	if (strchr("#;", line[0]))
		return NULL;
	if (text_starts_with(line, "export "))
		line += strlen("export ");
	value = strchr(line, '=');
	if (!value)
		return "expected NAME = VALUE";
	*value++ = '\0';
	setting = find_setting(line);
	if (!setting)
		return arena_printf(arena, "no setting is called '%.40s'", text_trim(line));
	value = bare_value(text_trim(value), setting);
	if (!value)
		return "the quotes must enclose the whole value";
	if (value[0] && setting_parse(setting, value, &trial) < 0)
		return arena_printf(arena, "%s is '%.40s', expected %s", setting->name, value,
				    setting_expects(setting));
	earlier = file->values[setting - settings_table];
	file->values[setting - settings_table] = value[0] ? value : NULL;
	/* Other programs add such lines up. */
	if (setting->type == SETTING_PATTERNS && earlier && value[0] && !text_equal(earlier, value))
		return arena_printf(arena,
				    "%s replaces the earlier list, so join the two with a comma",
				    setting->name);
	return NULL;
}

/* Lines end in LF, CRLF or CR. */
static char *cut_line(char **rest)
{
	char *line = *rest, *end = line + strcspn(line, "\r\n");

	*rest = end + (text_starts_with(end, "\r\n") ? 2 : end[0] != '\0');
	*end = '\0';
	return line;
}

void site_file_parse(struct site_file *file, char *text, size_t size, const char *path,
		     struct arena *arena)
{
	char faults[WARNINGS_MAX * 200] = "", *message;
	unsigned int bad_lines = 0;

	*file = (struct site_file){ 0 };
	if (strlen(text) < size) {
		file->warning = arena_printf(arena, "%s is ignored: save it as UTF-8 text", path);
		return;
	}
	if (text_starts_with(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	/* No-break spaces come with lines that are copied from a web page. */
	for (char *space = text; (space = strstr(space, NO_BREAK_SPACE));)
		memset(space, ' ', strlen(NO_BREAK_SPACE));
	for (unsigned int number = 1; *text; number++) {
		const char *fault = parse_line(file, cut_line(&text), arena);
		size_t used = strlen(faults);

		if (fault && ++bad_lines <= WARNINGS_MAX)
			text_format(faults + used, sizeof(faults) - used, "line %u: %s; ", number,
				    fault);
	}
	if (!bad_lines)
		return;
	message = arena_printf(arena, "%s: %signoring %u line%s until mended", path, faults,
			       bad_lines, bad_lines == 1 ? "" : "s");
	if (message)
		text_make_printable(message);
	file->warning = message;
}

void site_file_read(struct site_file *file, struct arena *arena)
{
	const char *named = secure_getenv(VARIABLE_CONFIG);
	bool is_named = named && named[0];
	char *text = arena_alloc(arena, FILE_BYTES_MAX, 1);
	char *usual = arena_alloc(arena, PATH_MAX, 1);
	const char *path = is_named ? named : usual;
	ssize_t size;

	*file = (struct site_file){ 0 };
	if (!text || !usual ||
	    (!is_named && layout_path(usual, LAYOUT_CONFIG, "dramtally.conf") < 0))
		return;
	size = text_read_file(text, FILE_BYTES_MAX, "%s", path);
	if (size >= FILE_BYTES_MAX - 2)
		file->warning = arena_printf(arena, "%s is ignored: keep it under 64 KiB", path);
	else if (size >= 0)
		site_file_parse(file, text, (size_t)size, path, arena);
	else if (is_named || (size != -ENOENT && size != -ENOTDIR))
		file->warning = arena_printf(
			arena, "%s is ignored: it must be a file that every user can read", path);
}
