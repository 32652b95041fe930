/* SPDX-License-Identifier: BSD-3-Clause */
/* Rates over time: curves for the job, and a heat map of its sockets. */
#include <math.h>
#include <stddef.h>

#include "post/output/chart.h"
#include "post/output/markup.h"
#include "post/output/page/sections.h"
#include "post/output/phrases.h"
#include "preload/common/support/alloc.h"

/* Beyond these, neighbouring intervals are drawn as their mean. */
#define CURVE_STEPS_MAX 512
#define HEAT_COLUMNS_MAX 128
#define HEAT_ROWS_MAX 40
#define CURVE_UNITS 10000.0

/* Values over time: a member of each of the model's points, or an array beside them. */
struct curve {
	const char *name;
	const char *colour;
	const double *first;
	size_t stride; /* in bytes */
};

/* Neighbouring points of the timeline that are drawn as one step. */
struct bucket {
	size_t first, end; /* of the model's points */
	double begin_seconds, end_seconds;
};

struct buckets {
	struct bucket *items;
	size_t count;
	double seconds;
};

static struct buckets buckets_of(const struct page *page, size_t most)
{
	const struct model *model = page->model;
	size_t each = (model->point_count + most - 1) / most;
	struct buckets buckets = {};

	for (size_t first = 0; first < model->point_count; first += each) {
		size_t end = MIN(first + each, model->point_count);

		buckets.seconds =
			model->points[end - 1].begin_seconds + model->points[end - 1].seconds;
		*APPEND(page->arena, buckets.items, buckets.count) =
			(struct bucket){ first, end, model->points[first].begin_seconds,
					 buckets.seconds };
	}
	return buckets;
}

static double mean_in(const struct curve *series, const struct bucket *bucket)
{
	double sum = 0, count = 0;

	for (size_t i = bucket->first; i < bucket->end; i++) {
		double value = *(const double *)((const char *)series->first + i * series->stride);

		sum += isnan(value) ? 0 : value;
		count += !isnan(value);
	}
	return count > 0 ? sum / count : NAN;
}

static double highest_of(const struct curve *series, size_t count, const struct buckets *buckets)
{
	double highest = NAN;

	FOR_EACH(one, series, count) {
		FOR_EACH(bucket, buckets->items, buckets->count)
			highest = fmax(highest, mean_in(one, bucket));
	}
	return highest;
}

/*
 * Opens an inner drawing that stretches with the screen, since an SVG path cannot be given in
 * percent.
 */
static void begin_stretched(FILE *out, const char *classes, double height)
{
	markup(out,
	       "<svg class=\"%s\" viewBox=\"0 0 %.0f %.0f\" preserveAspectRatio=\"none\" overflow=\"visible\">\n",
	       classes, CURVE_UNITS, height);
}

static double along(const struct chart *chart, double seconds)
{
	return CURVE_UNITS * axis_share(&chart->x, seconds);
}

/* Steps, since each value is a mean over its interval; and a gap where nothing was counted. */
static void draw_curve(const struct chart *chart, const struct curve *series,
		       const struct buckets *buckets, bool filled)
{
	bool drawing = false;

	markup(chart->out, "<path class=\"%s %s\" d=\"", filled ? "area" : "curve", series->colour);
	FOR_EACH(bucket, buckets->items, buckets->count) {
		double value = mean_in(series, bucket);
		double y = CURVE_UNITS *
			   (1 -
			    axis_share(&chart->y, value < chart->y.least ? chart->y.least : value));

		if (isnan(y) && drawing && filled)
			markup(chart->out, "V%.0f", CURVE_UNITS);
		if (!isnan(y) && !drawing)
			markup(chart->out, "M%.0f %.0f", along(chart, bucket->begin_seconds),
			       filled ? CURVE_UNITS : y);
		drawing = !isnan(y);
		if (drawing)
			markup(chart->out, "V%.0fH%.0f", y, along(chart, bucket->end_seconds));
	}
	if (drawing && filled)
		markup(chart->out, "V%.0f", CURVE_UNITS);
	markup(chart->out, "\"/>\n");
}

static void begin_cell(const struct chart *chart, const struct bucket *bucket)
{
	double left = rint(along(chart, bucket->begin_seconds));

	markup(chart->out, "<rect x=\"%.0f\" width=\"%.0f\" height=\"1\"", left,
	       rint(along(chart, bucket->end_seconds)) - left);
}

static void draw_hover(const struct chart *chart, const struct curve *series, size_t count,
		       const struct buckets *buckets, enum unit unit)
{
	begin_stretched(chart->out, "hover", 1);
	FOR_EACH(bucket, buckets->items, buckets->count) {
		begin_cell(chart, bucket);
		markup(chart->out, "><title>%.6g to %.6g s", bucket->begin_seconds,
		       bucket->end_seconds);
		FOR_EACH(one, series, count)
			markup(chart->out, "\n%s: %s", one->name,
			       quantity_in_full(mean_in(one, bucket), unit).text);
		markup(chart->out, "</title></rect>\n");
	}
	markup(chart->out, "</svg>\n");
}

/* An intensity soars whenever traffic stops, which would flatten the rest on a linear axis. */
static struct axis axis_of_values(const struct curve *series, const struct buckets *buckets,
				  double highest, enum unit unit)
{
	double lowest = highest;

	if (unit != UNIT_INTENSITY || !(highest > 0))
		return axis_linear(highest, unit);
	FOR_EACH(bucket, buckets->items, buckets->count) {
		double value = mean_in(series, bucket);

		lowest = value > 0 ? MIN(lowest, value) : lowest;
	}
	return axis_logarithmic(MAX(lowest, highest / 1e5), highest, UNIT_RATIO);
}

static void draw_strip(const struct page *page, const struct buckets *buckets, const char *title,
		       enum unit unit, const struct curve *series, size_t count)
{
	double highest = highest_of(series, count, buckets);
	struct chart chart = { page->out,
			       title,
			       "strip",
			       axis_of_time(buckets->seconds),
			       axis_of_values(series, buckets, highest, unit),
			       count > 1 ? 150 : 96 };

	if (isnan(highest))
		return;
	markup(page->out, "<h3>%s</h3>\n", title);
	if (count > 1) {
		markup(page->out, "<div class=\"legend\">");
		FOR_EACH(one, series, count)
			chart_key(page->out, one->colour, one->name);
		markup(page->out, "</div>\n");
	}
	chart_begin(&chart);
	begin_stretched(page->out, "curves", CURVE_UNITS);
	FOR_EACH(one, series, count) {
		draw_curve(&chart, one, buckets, true);
		draw_curve(&chart, one, buckets, false);
	}
	markup(page->out, "</svg>\n");
	draw_hover(&chart, series, count, buckets, unit);
	chart_end(&chart);
}

void page_timeline(const struct page *page)
{
	const struct model_point *points = page->model->points;
	struct buckets buckets = buckets_of(page, CURVE_STEPS_MAX);
	size_t stride = sizeof(*points);
	bool split;

	if (!buckets.count)
		return;
	const struct curve series[] = {
		{ "Read", "blue", &points->read_bytes_per_second, stride },
		{ "Written", "orange", &points->write_bytes_per_second, stride },
		{ "Bandwidth", "blue", &points->bytes_per_second, stride },
		{ "FLOP rate", "green", &points->flops_per_second, stride },
		{ "Intensity", "purple", &points->intensity, stride },
		{ "In MPI", "orange", &points->mpi_share, stride },
	};
	if (!(highest_of(series, ARRAY_SIZE(series), &buckets) > 0))
		return;
	split = !isnan(highest_of(&series[1], 1, &buckets));
	markup(page->out, "<section id=\"timeline\">\n<h2>Over time</h2>\n");
	draw_strip(page, &buckets, "DRAM bandwidth", UNIT_BYTES_PER_SECOND, &series[split ? 0 : 2],
		   split ? 2 : 1);
	draw_strip(page, &buckets, "FLOP rate", UNIT_FLOPS_PER_SECOND, &series[3], 1);
	draw_strip(page, &buckets, "Arithmetic intensity (FLOP/byte)", UNIT_INTENSITY, &series[4],
		   1);
	if (highest_of(&series[5], 1, &buckets) > 0)
		draw_strip(page, &buckets, "Share of time in MPI", UNIT_SHARE, &series[5], 1);
	markup(page->out, "<p class=\"note\">Means over %s.%s</p>\n</section>\n",
	       quantity_round(buckets.items->end_seconds - buckets.items->begin_seconds,
			      UNIT_SECONDS)
		       .text,
	       page->model->simulation ? " Simulated counts are totals, and have no timeline."
				       : "");
}

static struct curve curve_of(const struct page *page, const struct model_socket *socket)
{
	return (struct curve){ phrase_socket(socket, page->arena), "blue", socket->bytes_per_second,
			       sizeof(double) };
}

static void draw_heat_row(const struct page *page, const struct chart *chart,
			  const struct curve *series, const struct buckets *buckets, double highest)
{
	markup(page->out, "<span title=\"%s\">%s</span>", series->name, series->name);
	begin_stretched(page->out, "heat blue", 1);
	FOR_EACH(bucket, buckets->items, buckets->count) {
		double rate = mean_in(series, bucket);

		if (isnan(rate))
			continue;
		begin_cell(chart, bucket);
		markup(page->out, " opacity=\"%.2f\"><title>%.6g s: %s</title></rect>",
		       0.06 + 0.94 * rate / highest, bucket->begin_seconds,
		       quantity_in_full(rint(rate), UNIT_BYTES_PER_SECOND).text);
	}
	markup(page->out, "</svg>\n");
}

static size_t choose_sockets(const struct page *page, struct curve **rows, size_t *candidates)
{
	const struct model *model = page->model;
	double *rates = NEW(page->arena, double, model->socket_count + 1);
	size_t *chosen, count;

	for (size_t i = 0; i < model->socket_count; i++) {
		const struct model_socket *socket = model->sockets[i];

		rates[i] = socket->bytes_per_second
				   ? socket->metrics.of[METRIC_DRAM_BYTES_PER_SECOND].value
				   : NAN;
		*candidates += !isnan(rates[i]);
	}
	count = page_sample(page, rates, model->socket_count, HEAT_ROWS_MAX, &chosen);
	*rows = NEW(page->arena, struct curve, count + 1);
	for (size_t i = 0; i < count; i++)
		(*rows)[i] = curve_of(page, model->sockets[chosen[i]]);
	return count;
}

void page_heat_map(const struct page *page)
{
	struct buckets buckets = buckets_of(page, HEAT_COLUMNS_MAX);
	struct chart chart = { page->out, "Time", "ruler", axis_of_time(buckets.seconds),
			       { 0, 1 },  1 };
	struct curve *rows;
	size_t candidates = 0, count = choose_sockets(page, &rows, &candidates);
	double highest = highest_of(rows, count, &buckets);

	if (!(highest > 0))
		return;
	markup(page->out,
	       "<section id=\"heat-map\">\n<h2>Bandwidth of each socket</h2>\n"
	       "<div class=\"legend\"><span>0<i class=\"ramp blue\"></i>%s</span></div>\n<div class=\"rows\">\n",
	       quantity(highest, UNIT_BYTES_PER_SECOND).text);
	FOR_EACH(row, rows, count)
		draw_heat_row(page, &chart, row, &buckets, highest);
	markup(page->out, "<span></span>");
	chart_begin(&chart);
	chart_end(&chart);
	markup(page->out, "</div>\n<p class=\"note\">");
	if (count < candidates)
		markup(page->out,
		       "%zu of %s, the busiest first: both extremes, and a sample of the rest. ",
		       count, quantity_of((double)candidates, "socket").text);
	markup(page->out,
	       "A socket's count is everybody's traffic. A gap was not read.</p>\n</section>\n");
}
