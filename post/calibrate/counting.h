/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/counters/core.h"
#include "preload/common/counters/uncore.h"

/*
 * Counts one stretch of work with a plan's events. It goes through the code that counts a job, so
 * that "dramtally calibrate" tests the opening, reading and scaling as well as the events.
 */
struct counting {
	const struct plan *plan;
	struct arena *arena;
	struct core_counters *thread; /* NULL if sockets are counted */
	uint64_t began_cpu_ns;
	struct bank *banks;
	struct uncore *domains; /* one for each of the plan's; NULL if a thread is counted */
};

/* What all the events of one role counted. */
struct role_sum {
	double amount; /* counts x weights; infinite if a count rose impossibly fast */
	bool planned;  /* some event has this role */
	bool failed;   /* one of them could not be opened or read, or never ran */
};

struct role_sums {
	struct role_sum of[ROLE_COUNT];
};

struct counting counting_start_this_thread(const struct plan *plan, struct arena *arena);
struct counting counting_start_sockets(const struct plan *plan, struct arena *arena);

/* Reads the events and closes them. Call it from the thread that started them. */
struct role_sums counting_finish(const struct counting *counting);
