/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/plan/plan.h"

/* Counts one stretch of work with a plan's events, opened as the library would open them. */

struct tally {
	const struct plan *plan;
	int *thread_fds;  /* one for each of the plan's thread events, or NULL */
	int **domain_fds; /* one for each event of each domain, or NULL */
};

struct tally_sum {
	double amount; /* counts x weights, scaled to the whole time */
	bool planned;  /* some event has this role */
	bool failed;   /* one of them could not be opened or read, or never ran */
};

struct tally_sums {
	struct tally_sum of[ROLE_COUNT];
};

struct tally tally_start_this_thread(const struct plan *plan, struct arena *arena);
struct tally tally_start_sockets(const struct plan *plan, struct arena *arena);

/* Reads the events, and closes them. */
struct tally_sums tally_finish(const struct tally *tally);
