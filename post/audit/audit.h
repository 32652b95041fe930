/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/audit/judge.h"
#include "post/calibrate/measure.h"

/*
 * Tests this node's counters on work whose bytes and FLOPs are known: each FLOP event, each socket
 * and each channel. The work runs as a job, so all that lies between the counters and a report is
 * tested with them.
 */

struct audit_row {
	const char *name;  /* in JSON */
	const char *label; /* for people */
	enum audit_subject subject;
	int socket;	     /* its id, or -1 */
	const char *channel; /* if set, the others' median is what is expected of it */
	const char *events;  /* the names of those that made the count */
	enum audit_result result;
	double expected;
	double counted; /* NAN if the counters could not be read */
};

struct audit {
	struct audit_row *rows; /* none if the node has no counters */
	size_t row_count;
	const char **untested; /* a sentence for each thing that could not be tested */
	size_t untested_count;
	bool failed;
};

/* "busy" says that others are using the node. NULL, or why the test could not be made. */
const char *audit_counters(const struct measure_setup *setup, bool busy, struct audit *audit,
			   struct arena *arena);
