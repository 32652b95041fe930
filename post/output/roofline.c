/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/roofline.h"

#include <math.h>

#include "post/output/chart.h"
#include "post/output/markup.h"
#include "post/output/terminal.h"
#include "preload/common/support/alloc.h"

#define HEIGHT 380
#define HEIGHT_WITHOUT_RATES 110
#define LONGEST_LABEL 26
/* For guessing how much room a label takes, in pixels. */
#define LETTER_WIDTH 7
#define LINE_HEIGHT 14

struct range {
	double least, most;
};

struct box {
	double left, right, middle;
};

struct drawing {
	struct chart chart;
	struct box *taken;
	size_t taken_count;
	struct arena *arena;
};

static void widen(struct range *range, double value, double below, double above)
{
	if (!isfinite(value) || value <= 0)
		return;
	range->least = MIN(range->least, value / below);
	range->most = MAX(range->most, value * above);
}

static bool has_place(const struct roofline_point *point)
{
	return point->intensity > 0 && isfinite(point->intensity) &&
	       (isnan(point->flops_per_second) || point->flops_per_second > 0);
}

static void choose_axes(struct chart *chart, const struct roofline *roofline)
{
	struct range x = { 0.1, 10 }, y = { INFINITY, 0 };

	FOR_EACH(point, roofline->points, roofline->point_count) {
		if (!has_place(point))
			continue;
		widen(&x, point->intensity, 1.5, 1.5);
		widen(&y, point->flops_per_second, 1.5, 1.5);
	}
	FOR_EACH(roof, roofline->roofs, roofline->roof_count) {
		if (roof->bytes_per_second > 0)
			widen(&x, roof->flops_per_second / roof->bytes_per_second, 2, 4);
		widen(&y, roof->flops_per_second, 10, 1.4);
	}
	chart->x = axis_logarithmic(x.least, x.most, UNIT_RATIO);
	chart->x.title = "Arithmetic intensity (FLOP/byte)";
	FOR_EACH(roof, roofline->roofs, roofline->roof_count)
		widen(&y, roof->bytes_per_second * chart->x.least, 1, 10);
	chart->y = y.most > 0 ? axis_logarithmic(y.least, y.most, UNIT_FLOPS_PER_SECOND)
			      : (struct axis){ 1, 10, .logarithmic = true };
	chart->height = y.most > 0 ? HEIGHT : HEIGHT_WITHOUT_RATES;
}

static struct box box_at(const struct chart *chart, double x, double y)
{
	double left = axis_share(&chart->x, x) * CHART_WIDTH;

	return (struct box){ left, left, (1 - axis_share(&chart->y, y)) * chart->height };
}

static bool has_room(const struct drawing *drawing, const struct box *box)
{
	FOR_EACH(other, drawing->taken, drawing->taken_count) {
		if (box->left < other->right && other->left < box->right &&
		    fabs(box->middle - other->middle) < LINE_HEIGHT)
			return false;
	}
	return box->left >= 0 && box->right <= CHART_WIDTH;
}

/*
 * Draws a label if there is room for it. It starts "right" pixels to the right of (x, y); if that
 * is negative, it ends so far to the left.
 */
static bool try_label(struct drawing *drawing, const char *classes, double x, double y, int right,
		      int down, const char *text)
{
	double width = (double)terminal_width_of(text) * LETTER_WIDTH;
	struct box box = box_at(&drawing->chart, x, y);

	box.left += right < 0 ? right - width : right;
	box.right = box.left + width;
	box.middle += down;
	if (!has_room(drawing, &box))
		return false;
	*APPEND(drawing->arena, drawing->taken, drawing->taken_count) = box;
	chart_text(&drawing->chart,
		   FORMAT(drawing->arena, "%s%s", classes, right < 0 ? " end" : ""), x, y, right,
		   down + 4, text);
	return true;
}

static const char *roof_text(struct drawing *drawing, const char *name, struct quantity value)
{
	return FORMAT(drawing->arena, "%s%s%s", name ?: "", name && *name ? " " : "", value.text);
}

static void draw_slope(struct drawing *drawing, const struct roofline_roof *roof,
		       const char *classes)
{
	const struct chart *chart = &drawing->chart;
	double rate = roof->bytes_per_second;
	double top = roof->flops_per_second > 0 ? roof->flops_per_second : chart->y.most;
	double left = chart->x.least, right = MIN(chart->x.most, top / rate);
	const char *label =
		roof_text(drawing, roof->bandwidth_name, quantity(rate, UNIT_BYTES_PER_SECOND));

	chart_line(chart, classes, left, left * rate, right, right * rate,
		   roof_text(drawing, roof->bandwidth_name,
			     quantity_in_full(rate, UNIT_BYTES_PER_SECOND)));
	/* A minor roof has its label below it, clear of the one above. */
	for (int part = 7; roof->bandwidth_name && part <= 10; part++) {
		double x = left * pow(right / left, part / 10.0);
		int aside = roof->minor ? 8 : -8;

		if (try_label(drawing, "caption", x, x * rate, aside, aside, label))
			break;
	}
}

static void draw_ceiling(struct drawing *drawing, const struct roofline_roof *roof,
			 const char *classes)
{
	const struct chart *chart = &drawing->chart;
	double rate = roof->flops_per_second;
	double left = roof->bytes_per_second > 0 ? rate / roof->bytes_per_second : chart->x.least;
	const char *label =
		roof_text(drawing, roof->compute_name, quantity(rate, UNIT_FLOPS_PER_SECOND));

	chart_line(chart, classes, left, rate, chart->x.most, rate,
		   roof_text(drawing, roof->compute_name,
			     quantity_in_full(rate, UNIT_FLOPS_PER_SECOND)));
	if (roof->compute_name &&
	    !try_label(drawing, "caption", chart->x.most, rate, -4, -9, label))
		try_label(drawing, "caption", chart->x.most, rate, -4, 10, label);
}

static void draw_point(struct drawing *drawing, const struct roofline_point *point)
{
	const struct chart *chart = &drawing->chart;
	bool upright = isnan(point->flops_per_second);
	const char *title = FORMAT(
		drawing->arena, "%s: %s, %s%s%s", point->name,
		quantity_in_full(point->intensity, UNIT_INTENSITY).text,
		upright ? "no rate"
			: quantity_in_full(point->flops_per_second, UNIT_FLOPS_PER_SECOND).text,
		point->note ? "; " : "", point->note ?: "");

	if (upright) {
		chart_line(chart, FORMAT(drawing->arena, "guide %s", point->colour),
			   point->intensity, chart->y.least, point->intensity, chart->y.most,
			   title);
		return;
	}
	markup(chart->out,
	       "<circle class=\"point %s%s%s\" cx=\"%s\" cy=\"%s\" r=\"%.1f\"><title>%s</title></circle>\n",
	       point->colour, point->weak ? " weak" : "", point->crowd ? " crowd" : "",
	       chart_x(chart, point->intensity).text, chart_y(chart, point->flops_per_second).text,
	       point->radius, title);
	if (point->labelled) {
		struct box box = box_at(chart, point->intensity, point->flops_per_second);

		*APPEND(drawing->arena, drawing->taken, drawing->taken_count) =
			(struct box){ box.left - point->radius, box.right + point->radius,
				      box.middle };
	}
}

static void label_point(struct drawing *drawing, const struct roofline_point *point)
{
	static const int downs[] = { 0, LINE_HEIGHT + 1, -LINE_HEIGHT - 1, 2 * LINE_HEIGHT + 2 };
	const char *classes = FORMAT(drawing->arena, "name %s", point->colour);
	const char *text = terminal_cut(point->label ?: point->name, LONGEST_LABEL, drawing->arena);
	double x = point->intensity, y = point->flops_per_second;
	int aside = (int)point->radius + 5;

	if (isnan(y))
		y = drawing->chart.y.least *
		    pow(drawing->chart.y.most / drawing->chart.y.least, 0.4);
	FOR_EACH(down, downs, ARRAY_SIZE(downs)) {
		if (try_label(drawing, classes, x, y, aside, *down, text) ||
		    try_label(drawing, classes, x, y, -aside, *down, text))
			return;
	}
}

void roofline_draw(FILE *out, const struct roofline *roofline)
{
	AUTO_ARENA struct arena arena = {};
	struct drawing drawing = {
		.chart = { out, roofline->title, "roofline", .standalone = roofline->standalone },
		.arena = &arena,
	};

	choose_axes(&drawing.chart, roofline);
	chart_begin(&drawing.chart);
	FOR_EACH(roof, roofline->roofs, roofline->roof_count) {
		const char *classes = roof->minor ? "roof minor" : "roof";

		if (roof->bytes_per_second > 0 && (roof->bandwidth_name || !roof->minor))
			draw_slope(&drawing, roof, classes);
		if (roof->flops_per_second > 0)
			draw_ceiling(&drawing, roof, classes);
	}
	FOR_EACH(point, roofline->points, roofline->point_count) {
		if (has_place(point))
			draw_point(&drawing, point);
	}
	for (size_t i = roofline->point_count; i-- > 0;) {
		if (roofline->points[i].labelled && has_place(&roofline->points[i]))
			label_point(&drawing, &roofline->points[i]);
	}
	chart_end(&drawing.chart);
}
