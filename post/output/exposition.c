/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/exposition.h"

#include <math.h>

#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/units.h"

void exposition_begin_family(struct exposition *exposition, const char *name, const char *help)
{
	exposition->name = name;
	exposition->help = help;
}

void exposition_print_quoted(FILE *out, const char *value, struct arena *arena)
{
	char *text = FORMAT(arena, "%s", value);

	text_make_printable(text);
	fputc('"', out);
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			fputc('\\', out);
		fputc(*text, out);
	}
	fputc('"', out);
}

void exposition_add_series(struct exposition *exposition, double value, const char *const *labels)
{
	const char *name = exposition->name;
	FILE *out = exposition->out;
	size_t printed = 0;

	if (!isfinite(value))
		return;
	if (exposition->help)
		fprintf(out, "# HELP %s %s.\n# TYPE %s %s\n", name, exposition->help, name,
			text_ends_with(name, "_total") ? "counter" : "gauge");
	exposition->help = NULL;
	fputs(name, out);
	for (; labels[0]; labels += 2) {
		if (!labels[1] || !labels[1][0])
			continue;
		fprintf(out, "%c%s=", printed++ ? ',' : '{', labels[0]);
		exposition_print_quoted(out, labels[1], exposition->arena);
	}
	fprintf(out, "%s %s\n", printed ? "}" : "", quantity_exact(value).text);
}
