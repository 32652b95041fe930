/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <sys/types.h>

#include "preload/common/dump/profile.h"

/*
 * A thread's time off the CPU, which no sample shows. How much there was comes from its clocks;
 * where it slept, from looking at it now and then.
 */
struct sleeper {
	pid_t tid;
	uint64_t wall_ns; /* these three at the last look */
	uint64_t cpu_ns;
	uint64_t queued_ns;
	int64_t owed_ns; /* off the CPU, for no reason that is known yet */
	uint64_t held_ns;
	unsigned int looks_in_vain;
	bool asleep;
	struct dump_profile_entry bed;
};

void sleeper_begin(struct sleeper *sleeper, pid_t tid);

/*
 * Adds the time since the last look to the spots. Waiting for a CPU goes to where it last ran, and
 * is held back while that is not known (NULL).
 */
void sleeper_look(struct sleeper *sleeper, const struct dump_profile_entry *running);

/* What is still held back goes to where it sleeps, or else to unknown code. */
void sleeper_end(const struct sleeper *sleeper);
