/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/table.h"

#define GAP 2
/* A name that is cut any shorter says too little, so the table grows wider than the screen. */
#define NARROWEST_NAME 28

/* Takes from the widest column of text until the table fits. */
static void narrow(struct table_survey *survey)
{
	for (;;) {
		struct column *widest = NULL;
		size_t total = 0;

		FOR_EACH(column, survey->columns, survey->column_count) {
			if (!column->shown)
				continue;
			total += column->width + GAP;
			if (!column->numeric && (!widest || column->width > widest->width))
				widest = column;
		}
		if (total <= TERMINAL_WIDTH + GAP || !widest || widest->width <= NARROWEST_NAME)
			return;
		widest->width--;
	}
}

/* The headings, if there is no row. */
static void print_line(struct terminal *terminal, const struct table_survey *survey,
		       struct row *row)
{
	size_t left = 0;

	for (size_t i = 0; i < survey->column_count; i++) {
		const struct column *column = &survey->columns[i];
		const char *text;

		if (!column->shown)
			continue;
		text = row ? terminal_cut(cell_text(row, &row->cells[i]), column->width,
					  &row->arena)
			   : column->heading;
		terminal_move_to(terminal, column->numeric
						   ? left + column->width - terminal_width_of(text)
						   : left);
		terminal_print(terminal, row ? STYLE_PLAIN : STYLE_BOLD, "%s", text);
		left += column->width + GAP;
	}
	terminal_end_line(terminal);
}

void table_print_text(struct terminal *terminal, const struct table *table)
{
	AUTO_ARENA struct arena arena = {};
	AUTO_ROW struct row row = {};
	struct table_survey survey = table_survey(table, &arena);

	narrow(&survey);
	print_line(terminal, &survey, NULL);
	for (size_t index = 0; index < table->count; index++) {
		row_make(&row, table, index);
		print_line(terminal, &survey, &row);
	}
	if (survey.note_count)
		terminal_end_line(terminal);
	FOR_EACH(note, survey.notes, survey.note_count)
		terminal_wrap(terminal, STYLE_FAINT, 2, "%s", *note);
}
