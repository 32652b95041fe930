/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/calibrate/measure.h"

/* Tests this node's counters on work whose bytes and FLOPs are known. */

enum audit_result {
	AUDIT_PASSED,
	AUDIT_FAILED,
	/* the counters could not be read, or others' traffic may explain an excess */
	AUDIT_UNCLEAR,
};

struct audit_row {
	const char *name;  /* in JSON */
	const char *label; /* for people */
	enum subject subject;
	enum audit_result result;
	double expected;
	double counted; /* NAN if the counters could not be read */
};

struct audit {
	struct audit_row *rows; /* none if the node has no counters */
	size_t row_count;
	bool failed;
};

/* "busy" says that others are using the node. 0 or -errno. */
int audit_counters(const struct measure_setup *setup, bool busy, struct audit *audit,
		   struct arena *arena);

/*
 * The capability says how exact the counts should be. With counts_others, too high a count is
 * unclear and no failure.
 */
enum audit_result audit_judge(const struct audit_row *row, const struct plan_capability *capability,
			      bool counts_others);

const char *audit_result_name(enum audit_result result);
