/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "preload/common/support/units.h"

/*
 * Axes and marks in SVG. Within a page a chart is as wide as the screen allows, and its marks are
 * placed in percent; a chart that is a file of its own has a fixed size.
 */

struct axis {
	double least, most;
	double step; /* between ticks; a factor if the axis is logarithmic */
	bool logarithmic;
	enum unit unit;
	const char *title; /* NULL for none */
};

/* From 0 to the next tick above the most. */
struct axis axis_linear(double most, enum unit unit);
/* From 0 to the end, with ticks at round numbers of seconds, minutes or hours. */
struct axis axis_of_time(double seconds);
/* Whole decades around values above 0. */
struct axis axis_logarithmic(double least, double most, enum unit unit);
/* How far along it the value lies, from 0 to 1. */
double axis_share(const struct axis *axis, double value);

struct chart {
	FILE *out;
	const char *label; /* the text alternative, for screen readers */
	const char *kind;  /* its class in page.css */
	struct axis x, y;  /* an axis with no step has no ticks */
	int height;	   /* of the plot, in pixels */
	bool standalone;
};

/* Of a standalone chart's plot, and about that of one in a page on a desktop. */
#define CHART_WIDTH 640

/* Opens the drawing, and draws the grid and the axes. */
void chart_begin(const struct chart *chart);
void chart_end(const struct chart *chart);

/* A value as an SVG length. */
struct quantity chart_x(const struct chart *chart, double value);
struct quantity chart_y(const struct chart *chart, double value);

/* The title, which may be NULL, shows on hover. */
void chart_line(const struct chart *chart, const char *classes, double x1, double y1, double x2,
		double y2, const char *title);
/* Draws the text at (x, y), moved right and down by so many pixels. */
void chart_text(const struct chart *chart, const char *classes, double x, double y, int right,
		int down, const char *text);

/* A key to a colour, within an element of the class "legend". */
void chart_key(FILE *out, const char *classes, const char *text);
