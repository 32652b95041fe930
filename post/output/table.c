/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/table.h"

#include <math.h>

#include "post/output/phrases.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

static struct cell *add(struct row *row, struct cell cell)
{
	struct cell *added = APPEND(&row->arena, row->cells, row->count);

	*added = cell;
	return added;
}

struct cell *row_text(struct row *row, const char *key, const char *heading, const char *text)
{
	return add(row, (struct cell){ key, heading, CELL_TEXT, .text = text });
}

struct cell *row_words(struct row *row, const char *heading, const char *text)
{
	return add(row, (struct cell){ NULL, heading, CELL_WORDS, .text = text });
}

struct cell *row_flag(struct row *row, const char *key, const char *heading, bool flag)
{
	return add(row, (struct cell){ key, heading, CELL_FLAG, .figure.value = flag });
}

struct cell *row_number(struct row *row, const char *key, const char *heading, enum unit unit,
			double value)
{
	return add(row, (struct cell){ key, heading, CELL_NUMBER, unit, .figure.value = value });
}

struct cell *row_figure(struct row *row, const char *key, const char *heading, enum unit unit,
			const struct figure *figure)
{
	return add(row, (struct cell){ key, heading, CELL_FIGURE, unit, .figure = *figure,
				       .group = "metrics" });
}

void row_make(struct row *row, const struct table *table, size_t index)
{
	arena_reset(&row->arena);
	*row = (struct row){ .context = table->context, .arena = row->arena };
	if (index < table->count)
		table->fill(row, (const char *)table->items + index * table->item_size);
	else
		table->fill(row, NEW(&row->arena, char, table->item_size));
}

void row_free(struct row *row)
{
	arena_free(&row->arena);
}

bool cell_missing(const struct cell *cell)
{
	if (cell->kind == CELL_TEXT || cell->kind == CELL_WORDS)
		return !cell->text;
	if (cell->kind == CELL_FIGURE)
		return !figure_known(&cell->figure);
	return !isfinite(cell->figure.value);
}

const char *cell_text(struct row *row, const struct cell *cell)
{
	if (cell_missing(cell))
		return "-";
	switch (cell->kind) {
	case CELL_TEXT:
	case CELL_WORDS:
		return cell->text;
	case CELL_FLAG:
		return cell->figure.value != 0 ? "yes" : "no";
	case CELL_NUMBER:
		return FORMAT(&row->arena, "%s", quantity(cell->figure.value, cell->unit).text);
	default:
		return FORMAT(&row->arena, "%s%s", figure_text(&cell->figure, cell->unit).text,
			      figure_partial(&cell->figure) ? "*" : "");
	}
}

/* A figure's texts may belong to the row, which is gone by the time the notes are written. */
static struct figure keep(const struct figure *figure, struct arena *arena)
{
	struct figure kept = *figure;

	kept.source = figure->source ? FORMAT(arena, "%s", figure->source) : NULL;
	kept.cause = figure->cause ? FORMAT(arena, "%s", figure->cause) : NULL;
	kept.reason = figure->reason ? FORMAT(arena, "%s", figure->reason) : NULL;
	return kept;
}

/*
 * A column's note describes its weakest known figure, or if none is known, the first with a reason.
 */
static bool speaks_for_column(const struct figure *figure, const struct figure *so_far)
{
	if (!figure_known(so_far))
		return figure_known(figure) || (!so_far->reason && figure->reason);
	return figure_known(figure) && figure->quality < so_far->quality;
}

static const char *note_on(const struct figure *figure, struct arena *arena)
{
	if (figure_known(figure))
		return figure_origin(figure, arena);
	if (!figure->reason)
		return NULL;
	return FORMAT(arena, "unavailable (%s)", figure->reason);
}

/* Columns of one origin share a note. */
static void write_notes(struct table_layout *layout, const struct figure *origins,
			struct arena *arena)
{
	const char **notes = NEW(arena, const char *, layout->column_count);

	for (size_t i = 0; i < layout->column_count; i++)
		notes[i] = note_on(&origins[i], arena);
	for (size_t i = 0; i < layout->column_count; i++) {
		const char *headings = layout->columns[i].heading;

		if (!notes[i])
			continue;
		for (size_t j = i + 1; j < layout->column_count; j++) {
			if (!notes[j] || !text_equal(notes[i], notes[j]))
				continue;
			headings = FORMAT(arena, "%s, %s", headings, layout->columns[j].heading);
			notes[j] = NULL;
		}
		*APPEND(arena, layout->notes, layout->note_count) =
			FORMAT(arena, "%s: %s.", headings, notes[i]);
	}
}

static struct table_layout layout_of_head(const struct table *table, struct arena *arena)
{
	AUTO_ROW struct row row = {};
	struct table_layout layout = {};

	row_make(&row, table, 0);
	FOR_EACH(cell, row.cells, row.count) {
		*APPEND(arena, layout.columns, layout.column_count) = (struct column){
			.heading = cell->heading ? FORMAT(arena, "%s", cell->heading) : NULL,
			.shown = cell->heading && !table->count,
			.numeric = cell->kind != CELL_TEXT && cell->kind != CELL_FLAG,
			.optional = cell->optional,
			.width = terminal_width_of(cell->heading ?: ""),
		};
	}
	return layout;
}

struct table_layout table_layout(const struct table *table, struct arena *arena)
{
	struct table_layout layout = layout_of_head(table, arena);
	struct figure *origins = NEW(arena, struct figure, layout.column_count);
	AUTO_ROW struct row row = {};
	bool partial = false;

	for (size_t index = 0; index < table->count; index++) {
		row_make(&row, table, index);
		for (size_t i = 0; i < MIN(row.count, layout.column_count); i++) {
			const struct cell *cell = &row.cells[i];
			struct column *column = &layout.columns[i];
			size_t width;

			if (!column->heading)
				continue;
			width = terminal_width_of(cell_text(&row, cell));
			column->width = MAX(column->width, width);
			column->shown |= !cell_missing(cell);
			if (cell->kind != CELL_FIGURE)
				continue;
			partial |= figure_partial(&cell->figure);
			if (speaks_for_column(&cell->figure, &origins[i]))
				origins[i] = keep(&cell->figure, arena);
		}
	}
	write_notes(&layout, origins, arena);
	if (partial)
		*APPEND(arena, layout.notes, layout.note_count) = TABLE_PARTIAL_NOTE;
	return layout;
}
