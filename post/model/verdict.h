/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/roofs.h"

/* What limits a job, and what to do about it. docs/user/verdict.md has the rules. */

enum verdict_kind {
	VERDICT_UNKNOWN, /* a figure or a roof that would decide it is missing */
	VERDICT_MEMORY,
	VERDICT_COMPUTE,
	VERDICT_COMMUNICATION,
	VERDICT_IMBALANCE,
	VERDICT_SERIAL,
	VERDICT_NONE, /* each of those five is ruled out */
	VERDICT_KIND_COUNT,
};

#define VERDICT_ADVICE_MAX 3

struct advice {
	enum metric metric;	/* the job's figure that it is tied to, which the text quotes */
	const char *text;	/* one or two sentences; about two lines */
	bool asks_to_calibrate; /* it says how to get roofs, which an output then need not repeat */
	bool is_findings; /* it repeats the first finding's, for programs that read only the verdict
			   */
};

struct verdict {
	enum verdict_kind kind;
	const char *headline; /* "Bound by memory bandwidth": how the sentence begins */
	const char *sentence; /* the headline, a colon and the evidence; two or three lines */
	enum quality quality; /* the weakest of the figures that it rests on */
	struct advice advice[VERDICT_ADVICE_MAX]; /* the most useful first */
	size_t advice_count;
};

/* "unknown", "memory", "compute", "communication", "imbalance", "serial" or "none". */
const char *verdict_name(enum verdict_kind kind);

/* "Bound by memory bandwidth", and so on. */
const char *verdict_headline(enum verdict_kind kind);
