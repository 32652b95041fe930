/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/output/format.h"
#include "post/output/phrases.h"

/* Cells that several views have. A view's context is the report. */

static inline const struct report *report_of_row(const struct row *row)
{
	return row->context;
}

/* JSON and CSV get every metric of the level. Text and HTML get those that have a heading. */
void row_metrics(struct row *row, const struct metrics *metrics, enum level level,
		 const char *const headings[METRIC_COUNT]);
/* The memory and compute roofs, and the share of each that was reached. */
void row_roofs(struct row *row, const struct roof_set *roofs);
void row_event(struct row *row, const struct model_event *event, const struct figure *count);
void row_source(struct row *row, const char *file, unsigned int line);
/* People get the place in one cell, and programs in three. */
void row_place(struct row *row, const char *heading, const struct place *place);

/* NAN for calls that send nothing. */
double mean_bytes_sent(const struct model_call *call);

/* Of a share of the samples; NAN if the job has no stacks. */
double sampling_error(const struct row *row, double share);

/* A figure's origin, as plain cells beside its value. */
void row_origin(struct row *row, const struct figure *figure);

/* The view's table, whose first so many cells tell its rows apart. */
#define VIEW_TABLE(items, count, fill, report, naming_cells) \
	((struct table){ items, count, sizeof(*(items)), fill, report, naming_cells })

/* NAN for a negative index, which makes a missing cell. */
double index_or_missing(int64_t index);
