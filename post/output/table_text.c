/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/table.h"

#define GAP 2
/* A name that is cut any shorter says too little. */
#define NARROWEST_NAME 32

/* The columns that are printed side by side: those before "naming", and from "first" to "end". */
struct block {
	struct column *columns;
	size_t naming, first, end;
};

static bool in_block(const struct block *block, size_t index)
{
	return block->columns[index].shown && (index < block->naming || index >= block->first);
}

static size_t width_of(const struct block *block)
{
	size_t width = 0;

	for (size_t i = 0; i < block->end; i++) {
		if (in_block(block, i))
			width += block->columns[i].width + (width ? GAP : 0);
	}
	return width;
}

/* Takes from the widest column of text until all fit, or none can give more. */
static void narrow(const struct block *block)
{
	while (width_of(block) > TERMINAL_WIDTH) {
		struct column *widest = NULL;

		FOR_EACH(column, block->columns, block->end) {
			if (column->shown && !column->numeric &&
			    (!widest || column->width > widest->width))
				widest = column;
		}
		if (!widest || widest->width <= NARROWEST_NAME)
			return;
		widest->width--;
	}
}

/* Moves on to as many of the remaining columns as fit, and at least one. */
static bool next_block(struct block *block, size_t column_count)
{
	block->first = block->end;
	while (block->first < column_count && !block->columns[block->first].shown)
		block->first++;
	if (block->first == column_count)
		return false;
	block->end = column_count;
	while (block->naming && block->end > block->first + 1 && width_of(block) > TERMINAL_WIDTH)
		block->end--;
	return true;
}

/* The headings, if there is no row. */
static void print_line(struct terminal *terminal, const struct block *block, struct row *row)
{
	size_t left = 0;

	for (size_t i = 0; i < block->end; i++) {
		const struct column *column = &block->columns[i];
		const char *text = column->heading;

		if (!in_block(block, i))
			continue;
		if (row)
			text = terminal_cut(cell_text(row, &row->cells[i]), column->width,
					    &row->arena);
		terminal_move_to(terminal, column->numeric
						   ? left + column->width - terminal_width_of(text)
						   : left);
		terminal_print(terminal, row ? STYLE_PLAIN : STYLE_BOLD, "%s", text);
		left += column->width + GAP;
	}
	terminal_end_line(terminal);
}

static void print_block(struct terminal *terminal, const struct block *block,
			const struct table *table)
{
	AUTO_ROW struct row row = {};

	print_line(terminal, block, NULL);
	for (size_t index = 0; index < table->count; index++) {
		row_make(&row, table, index);
		print_line(terminal, block, &row);
	}
}

void table_print_text(struct terminal *terminal, const struct table *table)
{
	AUTO_ARENA struct arena arena = {};
	struct table_layout layout = table_layout(table, &arena);
	struct block block = { layout.columns, table->naming_cells, 0, layout.column_count };

	for (size_t i = block.end; i-- > 0 && width_of(&block) > TERMINAL_WIDTH;)
		block.columns[i].shown &= !block.columns[i].optional;
	narrow(&block);
	block.end = block.naming;
	next_block(&block, layout.column_count);
	print_block(terminal, &block, table);
	while (next_block(&block, layout.column_count)) {
		terminal_end_line(terminal);
		print_block(terminal, &block, table);
	}
	if (layout.note_count)
		terminal_end_line(terminal);
	FOR_EACH(note, layout.notes, layout.note_count)
		terminal_wrap(terminal, STYLE_FAINT, 2, "%s", *note);
}
