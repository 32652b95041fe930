/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/util/spans.h"

/* Amounts over time, in bins of equal length. */

#define SERIES_BINS_MAX 1024

enum trace {
	TRACE_BYTES,
	TRACE_READ_BYTES,
	TRACE_WRITE_BYTES,
	TRACE_FLOPS,
	TRACE_MPI_SECONDS,
	TRACE_RANK_SECONDS,
	TRACE_COUNT,
};

struct bin {
	double of[TRACE_COUNT];
	unsigned int counted; /* a bit for each trace that has a count, even a count of 0 */
};

static inline void bin_set(struct bin *bin, enum trace trace, double amount)
{
	bin->of[trace] = amount;
	bin->counted |= 1U << trace;
}

struct series {
	double width;
	struct span extent;
	struct bin *bins;
	size_t count;
};

/* The width is doubled until the bins are few enough. */
void series_init(struct series *series, double width, struct span extent, struct arena *arena);
struct span series_span(const struct series *series, size_t bin);

/* Spreads the amounts evenly over the span, and keeps what falls within the windows, if any. */
void series_add(struct series *series, struct span span, const struct bin *amounts,
		const struct spans *windows);
/*
 * Adds another series, moved by the offset and times the factor. Each of its bins is spread over
 * the bin's time within the windows.
 */
void series_merge(struct series *series, const struct series *part, const struct spans *windows,
		  double offset, double factor);

/*
 * The rate over the bin's time within the windows. NAN if there is no such time, or nothing was
 * counted.
 */
double series_rate(const struct series *series, size_t bin, enum trace trace,
		   const struct spans *windows);

struct peak {
	double bytes_per_second;
	double seconds;
};

void peak_raise(struct peak *peak, double bytes_per_second, double seconds);
struct peak series_peak(const struct series *series, const struct spans *windows);
