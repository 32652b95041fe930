/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/model/figure.h"

#include <math.h>

#define ROUNDING 1e-6

struct figure figure_measured(double value, const char *source)
{
	return (struct figure){ value, 1, QUALITY_MEASURED, BOUND_NONE, source };
}

struct figure figure_missing(const char *reason, const char *cause, const char *fix)
{
	return (struct figure){ .reason = reason, .cause = cause, .fix = fix };
}

void figure_explain(struct figure *figure, const struct figure *why)
{
	if (figure->reason || !why->reason)
		return;
	figure->reason = why->reason;
	figure->cause = why->cause;
	figure->fix = why->fix;
}

void figure_cover(struct figure *figure, double coverage, const struct figure *why)
{
	if (!figure_known(figure) || coverage > 1 - ROUNDING)
		return;
	figure->coverage *= MAX(coverage, 0);
	figure_explain(figure, why);
}

struct figure figure_with_value(const struct figure *origin, double value)
{
	struct figure figure = *origin;

	if (!figure_known(origin))
		return figure;
	if (!isfinite(value))
		return figure_missing("out_of_range", "The dumps hold an impossible count.",
				      "Run the job again.");
	figure.value = value;
	figure.error = origin->value > 0 ? origin->error / origin->value * fabs(value) : 0;
	return figure;
}

static enum bound opposite(enum bound bound)
{
	return bound == BOUND_NONE ? bound : bound == BOUND_LOWER ? BOUND_UPPER : BOUND_LOWER;
}

/*
 * The origin of a result that rises with both figures: the weaker quality and the lower coverage.
 * Bounds in opposite directions cancel.
 */
static struct figure weaker(const struct figure *a, const struct figure *b, enum bound b_bound)
{
	struct figure figure = b->quality < a->quality ? *b : *a;

	if (!figure_known(&figure))
		return figure;
	figure_explain(&figure, b->quality < a->quality ? a : b);
	figure.has_error = a->has_error || b->has_error;
	figure.coverage = MIN(a->coverage, b->coverage);
	if (a->bound == BOUND_NONE || b_bound == BOUND_NONE)
		figure.bound = a->bound == BOUND_NONE ? b_bound : a->bound;
	else
		figure.bound = a->bound == b_bound ? b_bound : BOUND_NONE;
	return figure;
}

struct figure figure_ratio(const struct figure *dividend, const struct figure *divisor)
{
	struct figure origin = weaker(dividend, divisor, opposite(divisor->bound)), ratio;

	if (figure_known(&origin) && divisor->value <= 0)
		return figure_missing("nothing_counted", "What it divides by was counted as 0.",
				      "Measure a longer run or a larger problem.");
	ratio = figure_with_value(&origin, dividend->value / divisor->value);
	if (ratio.has_error && figure_known(&ratio))
		ratio.error = (dividend->error + ratio.value * divisor->error) / divisor->value;
	return ratio;
}

struct figure figure_sum(const struct figure *a, const struct figure *b)
{
	struct figure origin = weaker(a, b, b->bound);
	struct figure sum = figure_with_value(&origin, a->value + b->value);

	sum.error = a->error + b->error;
	return sum;
}

struct figure figure_share(const struct figure *part, const struct figure *whole)
{
	struct figure share = figure_ratio(part, whole);

	share.value = MIN(MAX(share.value, 0), 1);
	return share;
}
