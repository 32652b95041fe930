/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <sys/types.h>

#include "preload/lib/profile/stacks.h"

/* Where a thread is: for the profile by function, and for the stacks. */
struct location {
	struct dump_profile_entry entry;
	struct call_stack stack;
};

/*
 * A thread's time off the CPU, which no sample shows. How much there was comes from its clocks;
 * where it slept, from looking at it now and then.
 */
struct off_cpu {
	pid_t tid;
	uint64_t wall_ns; /* these three at the last look */
	uint64_t cpu_ns;
	uint64_t queued_ns;
	int64_t unassigned_ns; /* off the CPU, for no reason that is known yet */
	uint64_t queued_unassigned_ns;
	unsigned int fruitless_looks;
	bool asleep;
	struct location blocking_site;
};

void off_cpu_begin(struct off_cpu *off_cpu, pid_t tid);

/*
 * Adds the time since the last look to the profile. Waiting for a CPU goes to where it last ran,
 * and is held back while that is not known (NULL).
 */
void off_cpu_look(struct off_cpu *off_cpu, const struct location *running,
		  struct entrances *entrances);

/* What is still held back goes to where it sleeps, or else to unknown code. */
void off_cpu_end(const struct off_cpu *off_cpu);
