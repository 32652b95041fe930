/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/common/series.h"

#include <math.h>

void series_init(struct series *series, double width, struct span extent, struct arena *arena)
{
	double length = span_length(extent);

	while (length / width > SERIES_BINS_MAX)
		width *= 2;
	/* A very short last bin would be all noise, so it is merged into the one before. */
	*series = (struct series){ width, extent,
				   .count = (size_t)MAX(ceil(length / width - 0.1), 1) };
	series->bins = NEW(arena, struct bin, series->count);
}

struct span series_span(const struct series *series, size_t bin)
{
	double begin = series->extent.begin + (double)bin * series->width;

	return (struct span){ begin, bin + 1 < series->count ? begin + series->width
							     : series->extent.end };
}

static void bin_add(struct bin *restrict sum, const struct bin *amounts, double part)
{
	for (int trace = 0; trace < TRACE_COUNT; trace++)
		sum->of[trace] += amounts->of[trace] * part;
	sum->counted |= amounts->counted;
}

void series_add(struct series *series, struct span span, const struct bin *amounts,
		const struct spans *windows)
{
	struct span inside = span_common(span, series->extent);
	double length = span_length(span);

	if (span_length(inside) <= 0)
		return;
	for (size_t i = MIN((size_t)((inside.begin - series->extent.begin) / series->width),
			    series->count - 1);
	     i < series->count; i++) {
		struct span bin = series_span(series, i), common = span_common(span, bin);
		double seconds = windows ? spans_overlap(windows, common) : span_length(common);

		if (seconds > 0)
			bin_add(&series->bins[i], amounts, seconds / length);
		if (bin.end >= span.end)
			return;
	}
}

void series_merge(struct series *series, const struct series *part, const struct spans *windows,
		  double offset, double factor)
{
	for (size_t i = 0; i < part->count; i++) {
		struct span bin = series_span(part, i);
		double seconds = spans_overlap(windows, bin);

		for (size_t w = spans_search(windows, bin.begin);
		     seconds > 0 && w < windows->count && windows->items[w].begin < bin.end; w++) {
			struct span span = span_common(bin, windows->items[w]);
			struct bin amounts = part->bins[i];

			FOR_EACH(amount, amounts.of, TRACE_COUNT)
				*amount *= factor * span_length(span) / seconds;
			series_add(series, span_moved(span, offset), &amounts, NULL);
		}
	}
}

double series_rate(const struct series *series, size_t bin, enum trace trace,
		   const struct spans *windows)
{
	double rate =
		series->bins[bin].of[trace] / spans_overlap(windows, series_span(series, bin));

	return series->bins[bin].counted >> trace & 1 && isfinite(rate) ? rate : NAN;
}

void peak_raise(struct peak *peak, double bytes_per_second, double seconds)
{
	if (bytes_per_second > peak->bytes_per_second)
		*peak = (struct peak){ bytes_per_second, seconds };
}

struct peak series_peak(const struct series *series, const struct spans *windows)
{
	struct peak peak = { 0 };

	for (size_t i = 0; i < series->count; i++) {
		double seconds = spans_overlap(windows, series_span(series, i));

		if (seconds >= series->width / 2)
			peak_raise(&peak, series_rate(series, i, TRACE_BYTES, windows), seconds);
	}
	return peak;
}
