/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/plan/plan.h"

/* Counts one stretch of work with a plan's events, opened as the library would open them. */

struct meter {
	const struct plan *plan;
	int *thread_fds;  /* one for each of the plan's thread events, or NULL */
	int **domain_fds; /* one for each event of each domain, or NULL */
};

struct meter_sum {
	double amount; /* counts x weights, scaled to the whole time */
	bool planned;  /* some event has this role */
	bool failed;   /* one of them could not be opened or read, or never ran */
};

struct meter_sums {
	struct meter_sum of[ROLE_COUNT];
};

struct meter meter_start_this_thread(const struct plan *plan, struct arena *arena);
struct meter meter_start_sockets(const struct plan *plan, struct arena *arena);

/* Reads the events, and closes them. */
struct meter_sums meter_finish(const struct meter *meter);
