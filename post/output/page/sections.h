/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/output/format.h"

/* The parts of the HTML report. One that has nothing to show prints nothing. */

struct page {
	FILE *out;
	const struct report *report;
	const struct model *model;
	struct arena *arena;
};

void page_findings(const struct page *page);
void page_flame_graph(const struct page *page);
void page_hot_lines(const struct page *page);
void page_tiles(const struct page *page);
void page_roofline(const struct page *page);
void page_timeline(const struct page *page);
void page_heat_map(const struct page *page);
void page_rank_times(const struct page *page);
void page_placement(const struct page *page);

/* The drawing alone, as a file. It needs an intensity. */
void page_roofline_file(const struct page *page);

/* The first rows of the view's table, and the command for the rest. */
void page_table(const struct page *page, const struct view *view, size_t most);

/*
 * Which of many things a drawing has room for. If there are too many, it takes those with the
 * highest and the lowest values and others evenly between, the highest first, so that no outlier
 * is lost in a mean. Things whose value is NAN are left out. Returns how many indexes there are.
 */
size_t page_sample(const struct page *page, const double *values, size_t count, size_t most,
		   size_t **indexes);
