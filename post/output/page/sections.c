/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/page/sections.h"

#include <math.h>

#include "post/output/markup.h"
#include "preload/common/support/alloc.h"

void page_table(const struct page *page, const struct view *view, size_t most)
{
	struct table table = view->table(page->report, page->arena);
	size_t count = table.count;

	table.count = MIN(count, most);
	table_print_html(page->out, &table);
	if (count > most)
		markup(page->out,
		       "<p class=\"note\">The first %zu of %s. <code>dramtally report --by %s</code> has all.</p>\n",
		       most, quantity((double)count, UNIT_COUNT).text, view->name);
}

static int by_falling_value(const void *a, const void *b, void *values)
{
	size_t left = *(const size_t *)a, right = *(const size_t *)b;
	double difference = ((const double *)values)[right] - ((const double *)values)[left];

	if (difference != 0)
		return difference > 0 ? 1 : -1;
	return left < right ? -1 : 1;
}

size_t page_sample(const struct page *page, const double *values, size_t count, size_t most,
		   size_t **indexes)
{
	size_t *order = NEW(page->arena, size_t, count + 1);
	size_t known = 0, edge = most / 4;

	for (size_t i = 0; i < count; i++) {
		if (!isnan(values[i]))
			order[known++] = i;
	}
	*indexes = order;
	if (known <= most)
		return known;
	qsort_r(order, known, sizeof(*order), by_falling_value, (void *)values);
	for (size_t i = edge; i < most - edge; i++)
		order[i] = order[edge + (i - edge) * (known - 2 * edge) / (most - 2 * edge)];
	for (size_t i = most - edge; i < most; i++)
		order[i] = order[known - (most - i)];
	return most;
}
