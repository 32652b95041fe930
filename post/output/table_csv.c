/* SPDX-License-Identifier: BSD-3-Clause */
#include <math.h>

#include "post/output/table.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

static void print_field(FILE *out, struct row *row, const char *raw)
{
	char *text = FORMAT(&row->arena, "%s", raw);
	char first = text[strspn(text, " ")];
	bool quoted = strpbrk(text, ",\";");

	text_make_printable(text);
	if (quoted)
		fputc('"', out);
	if (first && strchr("=+-@", first))
		fputc('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	if (quoted)
		fputc('"', out);
}

static void print_value(FILE *out, struct row *row, const struct cell *cell)
{
	if (cell_missing(cell))
		return;
	if (cell->kind == CELL_TEXT)
		print_field(out, row, cell->text);
	else if (cell->kind == CELL_FLAG)
		fputs(cell->figure.value != 0 ? "true" : "false", out);
	else
		fputs(quantity_exact(cell->figure.value).text, out);
}

/* Prefixes a key with its group, since a user's event may have the name of a metric. */
static const char *key_of(struct row *row, const struct cell *cell)
{
	if (!cell->group || text_equal(cell->group, "metrics"))
		return cell->key;
	return FORMAT(&row->arena, "%s.%s", cell->group, cell->key);
}

static bool is_figure(const struct cell *cell)
{
	return cell->key && cell->kind == CELL_FIGURE;
}

static void print_keys_with_bound(FILE *out, struct row *row, enum bound bound)
{
	const char *keys = "";

	FOR_EACH(cell, row->cells, row->count) {
		if (is_figure(cell) && !cell_missing(cell) && cell->figure.bound == bound)
			keys = FORMAT(&row->arena, "%s%s%s", keys, *keys ? " " : "",
				      key_of(row, cell));
	}
	fputc(',', out);
	print_field(out, row, keys);
}

/* These come after all the values, which is where a reader of the file looks first. */
static void print_origins(FILE *out, struct row *row, bool head)
{
	double coverage = NAN;
	bool any = false;

	FOR_EACH(cell, row->cells, row->count) {
		if (!is_figure(cell))
			continue;
		any = true;
		if (!cell_missing(cell))
			coverage = fmin(coverage, cell->figure.coverage);
		fputc(',', out);
		if (head)
			print_field(out, row, FORMAT(&row->arena, "%s_quality", key_of(row, cell)));
		else
			fputs(quality_name(cell->figure.quality), out);
	}
	if (any && head) {
		fputs(",least_coverage,lower_bounds,upper_bounds", out);
	} else if (any) {
		fprintf(out, ",%s", quantity_exact(coverage).text);
		print_keys_with_bound(out, row, BOUND_LOWER);
		print_keys_with_bound(out, row, BOUND_UPPER);
	}
}

static void print_line(FILE *out, struct row *row, bool head)
{
	const char *separator = "";

	FOR_EACH(cell, row->cells, row->count) {
		if (!cell->key)
			continue;
		fputs(separator, out);
		separator = ",";
		if (head)
			print_field(out, row, key_of(row, cell));
		else
			print_value(out, row, cell);
	}
	print_origins(out, row, head);
	fputc('\n', out);
}

void table_print_csv(FILE *out, const struct table *table)
{
	AUTO_ROW struct row row = {};

	row_make(&row, table, 0);
	print_line(out, &row, true);
	for (size_t index = 0; index < table->count; index++) {
		row_make(&row, table, index);
		print_line(out, &row, false);
	}
}
