/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/figure.h"
#include "post/output/terminal.h"
#include "preload/common/support/units.h"

/*
 * A table is an array and a function that makes a row of one item. It prints as text, CSV, JSON
 * or HTML, a row at a time, so the formats cannot disagree and a long table takes no memory:
 *
 *	static void fill_job(struct row *row, const void *item)
 *	{
 *		const struct job *job = item;
 *
 *		row_text(row, "user", "User", job->user);
 *		row_number(row, "seconds", "Time", UNIT_SECONDS, job->seconds);
 *	}
 *
 *	table_print_csv(stdout, &TABLE_OF(jobs, count, fill_job, NULL));
 *
 * Every row has the same cells. A row may be made more than once, and the head of an empty table
 * is made from a zeroed item.
 */

enum cell_kind {
	CELL_TEXT,
	CELL_WORDS, /* a text that stands for a number, and is aligned as one */
	CELL_FLAG,
	CELL_NUMBER,
	CELL_FIGURE,
};

struct cell {
	const char *key;     /* for programs; NULL leaves the cell out of CSV and JSON */
	const char *heading; /* for people; NULL leaves it out of text and HTML */
	enum cell_kind kind;
	enum unit unit;
	const char *text;
	struct figure figure; /* a plain number or a flag has only its value, which may be NAN */
	const char *group;    /* of a figure: the object that holds it in JSON */
	bool optional; /* the text leaves it out if the table would be wider than the screen */
};

struct row {
	struct cell *cells;
	size_t count;
	const void *context; /* the table's */
	struct arena arena;  /* for texts that last as long as the row */
};

struct table {
	const void *items;
	size_t count;
	size_t item_size;
	void (*fill)(struct row *row, const void *item);
	const void *context;
	/* If not 0, text that is too wide goes on below, where so many first cells are repeated. */
	size_t naming_cells;
};

#define TABLE_OF(items, count, fill, context) \
	((struct table){ items, count, sizeof(*(items)), fill, context })

/*
 * Texts are not copied. A NULL text or a NAN is missing: "-" to people, null or empty to programs.
 */
struct cell *row_text(struct row *row, const char *key, const char *heading, const char *text);
struct cell *row_words(struct row *row, const char *heading, const char *text);
struct cell *row_flag(struct row *row, const char *key, const char *heading, bool flag);
struct cell *row_number(struct row *row, const char *key, const char *heading, enum unit unit,
			double value);
/* In JSON it goes into "metrics"; CSV gets a second column, KEY_quality. */
struct cell *row_figure(struct row *row, const char *key, const char *heading, enum unit unit,
			const struct figure *figure);

/*
 * These two leave out columns in which all is missing, and say below the table where the figures
 * came from. The text is narrowed to the screen, where cutting long names can do that.
 */
void table_print_text(struct terminal *terminal, const struct table *table);
void table_print_html(FILE *out, const struct table *table);
/* RFC 4180 with plain line ends. A text that a spreadsheet would run gets a ' before it. */
void table_print_csv(FILE *out, const struct table *table);

/* What follows is for those printers. */

void row_make(struct row *row, const struct table *table, size_t index);
void row_free(struct row *row);
#define AUTO_ROW __attribute__((cleanup(row_free)))

bool cell_missing(const struct cell *cell);
#define TABLE_PARTIAL_NOTE "* Partial: some of the time, threads or sockets were not counted."
/* For people; a partial figure ends in '*'. It lasts as long as the row. */
const char *cell_text(struct row *row, const struct cell *cell);

struct column {
	const char *heading;
	bool shown;
	bool numeric;
	bool optional;
	size_t width;
};

/* The columns' widths and the notes, from a first pass over all rows. */
struct table_layout {
	struct column *columns; /* one for each cell of a row */
	size_t column_count;
	const char **notes; /* on the origins of the figures */
	size_t note_count;
};

struct table_layout table_layout(const struct table *table, struct arena *arena);
