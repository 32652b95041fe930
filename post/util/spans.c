/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/util/spans.h"

#include "post/util/map.h"

void spans_add(struct spans *spans, struct span span, struct arena *arena)
{
	*APPEND(arena, spans->items, spans->count) = span;
}

static int compare_beginnings(const void *a, const void *b)
{
	return ORDER(((const struct span *)a)->begin, ((const struct span *)b)->begin);
}

void spans_unite(struct spans *spans)
{
	size_t kept = 0;

	SORT(spans->items, spans->count, compare_beginnings);
	FOR_EACH(span, spans->items, spans->count) {
		if (kept && span->begin <= spans->items[kept - 1].end)
			spans->items[kept - 1].end = MAX(spans->items[kept - 1].end, span->end);
		else
			spans->items[kept++] = *span;
	}
	spans->count = kept;
}

double spans_length(const struct spans *spans)
{
	double length = 0;

	FOR_EACH(span, spans->items, spans->count)
		length += span_length(*span);
	return length;
}

struct span spans_extent(const struct spans *spans)
{
	if (!spans->count)
		return (struct span){ 0 };
	return (struct span){ spans->items[0].begin, spans->items[spans->count - 1].end };
}

size_t spans_search(const struct spans *spans, double instant)
{
	size_t low = 0, high = spans->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (spans->items[middle].end < instant)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

double spans_overlap(const struct spans *spans, struct span span)
{
	double length = 0;

	for (size_t i = spans_search(spans, span.begin);
	     i < spans->count && spans->items[i].begin < span.end; i++)
		length += span_length(span_common(spans->items[i], span));
	return length;
}
