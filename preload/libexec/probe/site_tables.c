/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>
#include <sys/stat.h>

#include "preload/common/base/layout.h"
#include "preload/common/base/text.h"
#include "preload/libexec/probe/common/context.h"

#define FILE_BYTES_MAX (1 << 20)

/* A no-break space comes with text that is copied from a web page; a lone CR ends a line. */
static void mend_blanks(char *text)
{
	for (; *text; text++)
		if (text_starts_with(text, "\xc2\xa0"))
			text[0] = text[1] = ' ';
		else if (text[0] == '\r' && text[1] != '\n')
			text[0] = '\n';
}

/* NULL, or what is wrong with the file, beginning with its line if it has one. */
static const char *load_file(struct probe *probe, const char *path)
{
	struct table_error error;
	struct stat status;
	ssize_t length;
	char *text;

	if (stat(path, &status) < 0)
		return FORMAT(probe->arena, " %s", strerror(errno));
	if (!S_ISREG(status.st_mode) || status.st_size > FILE_BYTES_MAX)
		return " a table is a plain file of at most 1 MiB";
	text = NEW(probe->arena, char, (size_t)status.st_size + 1);
	length = text_read_file(text, (size_t)status.st_size + 1, "%s", path);
	if (length < 0)
		return FORMAT(probe->arena, " %s", strerror((int)-length));
	if (strlen(text) != (size_t)length)
		return " it is not plain text; save it as ASCII or UTF-8";
	mend_blanks(text);
	if (table_parse(&probe->table, text, path, probe->arena, &error) < 0)
		return FORMAT(probe->arena, "%u: %s", error.line, error.cause);
	return NULL;
}

static int is_table(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && text_ends_with(entry->d_name, ".table");
}

void site_tables_load(struct probe *probe)
{
	AUTO_FREE struct dirent **entries = NULL;
	char directory[PATH_MAX];
	int count;

	if (layout_path(directory, LAYOUT_CONFIG, "") < 0)
		return;
	count = scandir(directory, &entries, is_table, alphasort);
	for (int i = 0; i < count; i++) {
		const char *path = FORMAT(probe->arena, "%s%s", directory, entries[i]->d_name);
		const char *fault = load_file(probe, path);

		if (fault)
			probe_add_note(probe, "bad_table",
				       FORMAT(probe->arena,
					      "%s:%s. The file is ignored until that is mended.",
					      path, fault));
		free(entries[i]);
	}
}
