/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/chart.h"

#include <math.h>

#include "post/output/assets.h"
#include "post/output/markup.h"
#include "preload/common/base/text.h"

/* Around a standalone plot, in pixels. */
#define MARGIN_LEFT 96
#define MARGIN_RIGHT 28
#define MARGIN_TOP 20
#define MARGIN_BOTTOM 52

/* The least of 1, 2 and 5 times a power of ten that is no smaller. */
static double round_up(double value)
{
	double power = pow(10, floor(log10(value)));

	return value <= power	    ? power
	       : value <= 2 * power ? 2 * power
	       : value <= 5 * power ? 5 * power
				    : 10 * power;
}

struct axis axis_linear(double most, enum unit unit)
{
	double step = most > 0 ? round_up(most / 4) : 1;

	return (struct axis){ 0, step * MAX(1, ceil(most / step)), step, .unit = unit };
}

struct axis axis_of_time(double seconds)
{
	static const double steps[] = { 15,   30,   60,	  120,	 300,	600,  900,
					1800, 3600, 7200, 21600, 43200, 86400 };
	double least_step = MAX(seconds, 1e-3) / 7;
	struct axis axis = { 0, MAX(seconds, 1e-3), round_up(least_step), .unit = UNIT_SECONDS };

	if (least_step <= 10)
		return axis;
	axis.step = 86400 * round_up(least_step / 86400);
	for (size_t i = ARRAY_SIZE(steps); i > 0 && steps[i - 1] >= least_step; i--)
		axis.step = steps[i - 1];
	return axis;
}

struct axis axis_logarithmic(double least, double most, enum unit unit)
{
	double low = floor(log10(least)), high = MAX(low + 1, ceil(log10(most)));

	return (struct axis){ pow(10, low), pow(10, high), pow(10, ceil((high - low) / 10)),
			      .logarithmic = true, .unit = unit };
}

double axis_share(const struct axis *axis, double value)
{
	if (axis->logarithmic)
		return log(value / axis->least) / log(axis->most / axis->least);
	return (value - axis->least) / (axis->most - axis->least);
}

/* The value of the tick with this index, or NAN beyond the last. */
static double tick(const struct axis *axis, int index)
{
	double value = axis->logarithmic ? axis->least * pow(axis->step, index)
					 : axis->least + axis->step * index;

	return axis->step > 0 && axis_share(axis, value) < 1.001 ? value : NAN;
}

static struct quantity length(const struct chart *chart, double share, int pixels)
{
	struct quantity result;

	text_format(result.text, sizeof(result.text), chart->standalone ? "%.2f" : "%.2f%%",
		    share * (chart->standalone ? pixels : 100));
	return result;
}

struct quantity chart_x(const struct chart *chart, double value)
{
	return length(chart, axis_share(&chart->x, value), CHART_WIDTH);
}

struct quantity chart_y(const struct chart *chart, double value)
{
	return length(chart, 1 - axis_share(&chart->y, value), chart->height);
}

void chart_line(const struct chart *chart, const char *classes, double x1, double y1, double x2,
		double y2, const char *title)
{
	markup(chart->out, "<line class=\"%s\" x1=\"%s\" y1=\"%s\" x2=\"%s\" y2=\"%s\">", classes,
	       chart_x(chart, x1).text, chart_y(chart, y1).text, chart_x(chart, x2).text,
	       chart_y(chart, y2).text);
	if (title)
		markup(chart->out, "<title>%s</title>", title);
	markup(chart->out, "</line>\n");
}

void chart_text(const struct chart *chart, const char *classes, double x, double y, int right,
		int down, const char *text)
{
	markup(chart->out, "<text class=\"%s\" x=\"%s\" y=\"%s\" dx=\"%d\" dy=\"%d\">%s</text>\n",
	       classes, chart_x(chart, x).text, chart_y(chart, y).text, right, down, text);
}

void chart_key(FILE *out, const char *classes, const char *text)
{
	markup(out, "<span><i class=\"%s\"></i>%s</span>", classes, text);
}

static struct quantity tick_text(const struct axis *axis, double value)
{
	return quantity_round(value, value == 0 ? UNIT_RATIO : axis->unit);
}

/* Every second label on a linear x axis has the class "spare", which a narrow screen hides. */
static void draw_axes(const struct chart *chart)
{
	const struct axis *x = &chart->x, *y = &chart->y;
	double at;

	for (int i = 0; !isnan(at = tick(x, i)); i++) {
		chart_line(chart, "grid", at, y->least, at, y->most, NULL);
		chart_text(chart,
			   i % 2 && !x->logarithmic ? "tick x middle spare" : "tick x middle", at,
			   y->least, 0, 17, tick_text(x, at).text);
	}
	for (int i = 0; !isnan(at = tick(y, i)); i++) {
		chart_line(chart, "grid", x->least, at, x->most, at, NULL);
		chart_text(chart, "tick y end", x->least, at, -7, 4, tick_text(y, at).text);
	}
	chart_line(chart, "axis", x->least, y->least, x->most, y->least, NULL);
	if (x->title)
		markup(chart->out,
		       "<text class=\"caption middle\" x=\"%s\" y=\"%s\" dy=\"38\">%s</text>\n",
		       length(chart, 0.5, CHART_WIDTH).text, chart_y(chart, y->least).text,
		       x->title);
}

static void begin_file(const struct chart *chart)
{
	int width = MARGIN_LEFT + CHART_WIDTH + MARGIN_RIGHT;
	int height = MARGIN_TOP + chart->height + MARGIN_BOTTOM;

	markup(chart->out,
	       "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
	       "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
	       "viewBox=\"0 0 %d %d\">\n<title>%s</title>\n",
	       width, height, width, height, chart->label);
	fprintf(chart->out, "<style>\n%s</style>\n", asset_chart_css);
	markup(chart->out,
	       "<rect width=\"%d\" height=\"%d\" fill=\"#fff\"/>\n<g transform=\"translate(%d %d)\">\n",
	       width, height, MARGIN_LEFT, MARGIN_TOP);
}

void chart_begin(const struct chart *chart)
{
	if (chart->standalone)
		begin_file(chart);
	else
		markup(chart->out,
		       "<div class=\"chart %s\"><svg height=\"%d\" role=\"img\" aria-label=\"%s\">\n",
		       chart->kind, chart->height, chart->label);
	draw_axes(chart);
}

void chart_end(const struct chart *chart)
{
	fputs(chart->standalone ? "</g>\n</svg>\n" : "</svg></div>\n", chart->out);
}
