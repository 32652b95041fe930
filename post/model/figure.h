/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <math.h>
#include <stdbool.h>

#include "preload/common/plan/plan.h"

/* A number with its origin. Each text is NULL where there is nothing to say. */
struct figure {
	double value;	 /* finite; means nothing if the quality is QUALITY_UNAVAILABLE */
	double coverage; /* 0 to 1: how much of what it stands for was seen. Never extrapolated */
	enum quality quality;
	enum bound bound;
	const char *source; /* short, such as "memory controllers (uncore_imc)" */
	const char *reason; /* why it is missing, weak or partial: a code such as "paranoid" */
	const char *cause;  /* the same, or a caveat, in a sentence */
	const char *fix;
	/* Of an estimate from bursts: the half-width of its range, in its own unit. */
	bool has_error;
	double error;
};

static inline bool figure_known(const struct figure *figure)
{
	return figure->quality != QUALITY_UNAVAILABLE;
}

/* The value, or NAN if it is unavailable. */
static inline double figure_value(const struct figure *figure)
{
	return figure_known(figure) ? figure->value : NAN;
}

static inline bool figure_partial(const struct figure *figure)
{
	return figure_known(figure) && figure->coverage < 1;
}

/* An estimate that may be out by more than half. */
static inline bool figure_is_vague(const struct figure *figure)
{
	return figure->has_error && figure->error > figure->value / 2;
}

/* Measured, whole and exact. */
struct figure figure_measured(double value, const char *source);
struct figure figure_missing(const char *reason, const char *cause, const char *fix);

/* Gives the figure the other's reason, cause and fix, unless it has a reason already. */
void figure_explain(struct figure *figure, const struct figure *why);
/* Lowers the figure's coverage by this factor, and gives it that reason unless it has one. */
void figure_cover(struct figure *figure, double coverage, const struct figure *why);

/* Another value of the same origin, with an error in proportion. An unavailable figure stays so. */
struct figure figure_with_value(const struct figure *origin, double value);

/*
 * These take the weaker quality, with its reason, and the lower coverage. A bound on the divisor
 * is the opposite bound on the ratio, and a ratio with a divisor of 0 is unavailable. Errors add up
 * in full, since the bursts of all threads and ranks come at the same moments and err alike.
 */
struct figure figure_ratio(const struct figure *dividend, const struct figure *divisor);
struct figure figure_sum(const struct figure *a, const struct figure *b);

/* figure_ratio(), clamped to 0..1: times that different clocks took are rounded differently. */
struct figure figure_share(const struct figure *part, const struct figure *whole);
