/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/model.h"

/* What changed from one run, A, to another, B. */

enum change_scope {
	CHANGE_OF_JOB,
	CHANGE_OF_REGION,
	CHANGE_OF_FUNCTION,
	CHANGE_SCOPE_COUNT,
};

struct change {
	enum change_scope scope;
	const char *place; /* the region's or function's name; NULL for the job */
	const char *name;  /* a metric's, or "elapsed_seconds" or "seconds" */
	const char *label;
	enum unit unit;
	int worse; /* 1 if a rise is for the worse, -1 if a fall is, 0 if neither is */
	bool headline;
	struct figure a, b;
	/* (B - A) / A. NAN if either is missing; infinite if A alone is 0. */
	double relative;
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
	const struct model *a, *b;
	struct change *changes; /* the job's first */
	size_t change_count;
	/* How the runs differ in what should be alike: ranks, machine and quality. */
	struct model_warning *notes;
	size_t note_count;
	struct gate *gates;
	size_t gate_count;
	bool failed; /* a gate failed or was undecided, or all were skipped */
};
