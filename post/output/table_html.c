/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/markup.h"
#include "post/output/phrases.h"
#include "post/output/table.h"

/* Only a text that is longer may be broken over lines. */
#define LONG_TEXT 24

static void print_cell(FILE *out, struct row *row, const struct cell *cell)
{
	const struct figure *figure = &cell->figure;

	if (cell->kind == CELL_TEXT || cell->kind == CELL_FLAG)
		markup(out, terminal_width_of(cell_text(row, cell)) > LONG_TEXT
				    ? "<td class=\"long\">"
				    : "<td>");
	else if (cell_missing(cell) || cell->kind == CELL_WORDS || cell->unit == UNIT_INDEX ||
		 cell->unit == UNIT_COUNT)
		markup(out, "<td class=\"n\">");
	else if (cell->kind == CELL_NUMBER)
		markup(out, "<td class=\"n\" title=\"%s\">",
		       quantity_in_full(figure->value, cell->unit).text);
	else
		markup(out, "<td class=\"n\" title=\"%s (%s)\">",
		       quantity_in_full(figure->value, cell->unit).text,
		       figure_quality(figure, &row->arena));
	markup(out, "%s</td>", cell_text(row, cell));
}

void table_print_html(FILE *out, const struct table *table)
{
	AUTO_ARENA struct arena arena = {};
	AUTO_ROW struct row row = {};
	struct table_layout layout = table_layout(table, &arena);

	markup(out, "<div class=\"scroll\"><table>\n<thead><tr>");
	FOR_EACH(column, layout.columns, layout.column_count) {
		if (column->shown)
			markup(out, column->numeric ? "<th class=\"n\">%s</th>" : "<th>%s</th>",
			       column->heading);
	}
	markup(out, "</tr></thead>\n<tbody>\n");
	for (size_t index = 0; index < table->count; index++) {
		row_make(&row, table, index);
		markup(out, "<tr>");
		for (size_t i = 0; i < layout.column_count; i++) {
			if (layout.columns[i].shown)
				print_cell(out, &row, &row.cells[i]);
		}
		markup(out, "</tr>\n");
	}
	markup(out, "</tbody></table></div>\n");
	markup(out, "<p class=\"note\">");
	FOR_EACH(note, layout.notes, layout.note_count)
		markup(out, "%s\n", *note);
	markup(out, "</p>\n");
}
