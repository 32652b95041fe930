/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/json.h"

#include <math.h>

#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

/* As many digits as quantity_exact() gives the other formats. */
#define FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

json_t *json_of_text(const char *text)
{
	char *printable;
	json_t *value;

	if (!text)
		return json_null();
	printable = must_have(strdup(text));
	text_make_printable(printable);
	value = json_string_nocheck(printable);
	free(printable);
	return must_have(value);
}

json_t *json_of_number(double value)
{
	if (!isfinite(value))
		return json_null();
	return must_have(is_whole_number(value) ? json_integer((json_int_t)value)
						: json_real(value));
}

json_t *json_of_figure(const struct figure *figure)
{
	bool known = figure_known(figure);
	json_t *json;

	/* clang-format off */
	json = must_have(json_pack("{so ss so so ss? so so so}",
		"value", json_of_number(known ? figure->value : NAN),
		"quality", quality_name(figure->quality),
		"source", json_of_text(figure->source),
		"coverage", json_of_number(known ? figure->coverage : 0),
		"bound", known ? bound_name(figure->bound) : NULL,
		"reason", json_of_text(figure->reason),
		"cause", json_of_text(figure->cause),
		"fix", json_of_text(figure->fix)));
	/* clang-format on */
	if (known && figure->has_error)
		json_object_set_new(json, "error", json_of_number(figure->error));
	return json;
}

static json_t *json_of_cell(const struct cell *cell)
{
	switch (cell->kind) {
	case CELL_TEXT:
		return json_of_text(cell->text);
	case CELL_FLAG:
		return json_boolean(cell->figure.value != 0);
	case CELL_NUMBER:
		return json_of_number(cell->figure.value);
	default:
		return json_of_figure(&cell->figure);
	}
}

static json_t *json_of_cells(const struct row *row)
{
	json_t *object = must_have(json_object());

	FOR_EACH(cell, row->cells, row->count) {
		json_t *holder = object;

		if (!cell->key)
			continue;
		if (cell->group && !(holder = json_object_get(object, cell->group))) {
			holder = must_have(json_object());
			json_object_set_new(object, cell->group, holder);
		}
		json_object_set_new(holder, cell->key, json_of_cell(cell));
	}
	return object;
}

json_t *json_of_row(const struct table *table, size_t index)
{
	AUTO_ROW struct row row = {};

	row_make(&row, table, index);
	return json_of_cells(&row);
}

/* Jansson writes to a file a token at a time, which is slower than making a string. */
static void print_value(FILE *out, json_t *value, size_t flags)
{
	AUTO_FREE char *text = must_have(json_dumps(value, FLAGS | flags));

	fputs(text, out);
	json_decref(value);
}

void json_print(FILE *out, json_t *value)
{
	print_value(out, value, JSON_INDENT(2));
	fputc('\n', out);
}

static void print_rows(FILE *out, const struct table *table)
{
	AUTO_ROW struct row row = {};

	fputc('[', out);
	for (size_t index = 0; index < table->count; index++) {
		row_make(&row, table, index);
		fprintf(out, "%s\n    ", index ? "," : "");
		print_value(out, json_of_cells(&row), 0);
	}
	fputs(table->count ? "\n  ]" : "]", out);
}

static void print_key(FILE *out, const char *before, const char *key)
{
	fputs(before, out);
	print_value(out, json_of_text(key), 0);
	fputs(": ", out);
}

static void begin_member(struct json_stream *stream, const char *key)
{
	print_key(stream->out, stream->members++ ? ",\n  " : "{\n  ", key);
}

/* An object gets a line for each member, so that grep finds a metric whole. */
void json_stream_value(struct json_stream *stream, const char *key, json_t *value)
{
	const char *before = "{\n    ";

	begin_member(stream, key);
	if (!json_object_size(value)) {
		print_value(stream->out, value, 0);
		return;
	}
	for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
		print_key(stream->out, before, json_object_iter_key(at));
		print_value(stream->out, json_incref(json_object_iter_value(at)), 0);
		before = ",\n    ";
	}
	fputs("\n  }", stream->out);
	json_decref(value);
}

void json_stream_table(struct json_stream *stream, const char *key, const struct table *table)
{
	begin_member(stream, key);
	print_rows(stream->out, table);
}

void json_stream_end(struct json_stream *stream)
{
	fputs(stream->members ? "\n}\n" : "{}\n", stream->out);
}

static void fill_warning(struct row *row, const void *item)
{
	const struct model_warning *warning = item;

	row_text(row, "code", NULL, warning->code);
	row_text(row, "message", NULL, warning->message);
}

struct table table_of_warnings(const struct model_warning *warnings, size_t count)
{
	return TABLE_OF(warnings, count, fill_warning, NULL);
}
