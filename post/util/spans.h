/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/support/alloc.h"

/* A stretch of time, in seconds. */
struct span {
	double begin;
	double end;
};

static inline double span_length(struct span span)
{
	return MAX(span.end - span.begin, 0);
}

/* The intersection. If there is none, the result ends before it begins, and its length is 0. */
static inline struct span span_common(struct span a, struct span b)
{
	return (struct span){ MAX(a.begin, b.begin), MIN(a.end, b.end) };
}

static inline struct span span_moved(struct span span, double by)
{
	return (struct span){ span.begin + by, span.end + by };
}

/*
 * A list of spans. spans_unite() sorts them and merges those that overlap, which the functions
 * after it require.
 */
struct spans {
	struct span *items;
	size_t count;
};

void spans_add(struct spans *spans, struct span span, struct arena *arena);
void spans_unite(struct spans *spans);

double spans_length(const struct spans *spans);
/* From the first beginning to the last end. */
struct span spans_extent(const struct spans *spans);
/* The index of the first that ends at this instant or later; count if none does. */
size_t spans_search(const struct spans *spans, double instant);
/* How much of them lies within the span. */
double spans_overlap(const struct spans *spans, struct span span);
