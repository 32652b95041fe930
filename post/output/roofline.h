/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* FLOP/s against FLOP/byte, both logarithmic, under the limits of the machine. */

/* A roof with only one of its two limits, the other being 0, is drawn as a single line. */
struct roofline_roof {
	double bytes_per_second;
	const char *bandwidth_name; /* goes before the value; NULL for no label */
	double flops_per_second;
	const char *compute_name;
	bool minor; /* thin and dashed */
};

struct roofline_point {
	const char *name;
	const char *note;   /* shown on hover, after the name and the values; may be NULL */
	const char *colour; /* blue, red, green, purple, orange or grey */
	double intensity;
	double flops_per_second; /* NAN: unknown, which is drawn as an upright line */
	double radius;		 /* in pixels */
	bool labelled;		 /* where there is room; later points come first, and lie on top */
	bool weak;		 /* hollow, for a figure that was estimated or simulated */
	bool crowd;		 /* translucent */
	const char *label;	 /* in place of the name; may be NULL */
};

struct roofline {
	const char *title;
	const struct roofline_roof *roofs;
	size_t roof_count;
	const struct roofline_point *points; /* those at 0 have no place, and are left out */
	size_t point_count;
	bool standalone; /* an SVG file, and not a part of a page */
};

void roofline_draw(FILE *out, const struct roofline *roofline);
