/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <math.h>

#include "post/model/report.h"

/* What changed from one run, A, to another, B. Either may have been repeated. */

struct side {
	const struct report *runs;
	size_t count;
	const struct report *typical; /* the one of median length */
};

enum change_scope {
	CHANGE_OF_JOB,
	CHANGE_OF_REGION,
	CHANGE_OF_FUNCTION,
	CHANGE_OF_LOOP,
	CHANGE_SCOPE_COUNT,
};

struct change {
	enum change_scope scope;
	const char *place; /* its name in A, or else in B; NULL for the job */
	const char *name;  /* a metric's, or "elapsed_seconds" or "seconds" */
	const char *label;
	enum unit unit;
	int worse; /* 1 if a rise is for the worse, -1 if a fall is, 0 if neither is */
	bool headline;
	const char *moved_to; /* the place's name in B, if that is another; or NULL */
	struct figure a, b;   /* the means of the runs */
	/* (B - A) / A. NAN if either is missing; infinite if A alone is 0. */
	double relative;
	/* The most that chance would make of B - A, in its unit. NAN without repeated runs. */
	double noise;
};

static inline bool change_is_real(const struct change *change)
{
	return fabs(figure_value(&change->b) - figure_value(&change->a)) > change->noise;
}

/* What became of a finding. */
struct fate {
	const struct finding *a, *b; /* NULL on the side that lacks it */
};

/* A limit on how much worse one figure of the job may get. */
struct gate {
	const char *name;
	double most;   /* as a share of A */
	bool optional; /* it is skipped, and does not fail, if the figures cannot be compared */

	/* Filled in by comparison_judge(): */
	enum {
		GATE_PASSED,
		GATE_FAILED,
		GATE_UNDECIDED,
		GATE_SKIPPED
	} outcome;
	const char *message;
};

struct comparison {
	struct side a, b;
	struct change *changes; /* the job's first, beginning with its elapsed time */
	size_t change_count;
	struct fate *fates;
	size_t fate_count;
	/* The share of A's time that the findings which are gone were to save, and what B saves. */
	double forecast_gain;
	double measured_gain;
	/* How the runs differ in what should be alike: ranks, machine, input and quality. */
	struct model_warning *notes;
	size_t note_count;
	struct gate *gates;
	size_t gate_count;
	bool failed; /* a gate failed or was undecided, or all were skipped */
};

static inline bool comparison_has_repeats(const struct comparison *comparison)
{
	return comparison->a.count + comparison->b.count > 2;
}
