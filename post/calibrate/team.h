/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/calibrate/kernels.h"
#include "preload/common/base/arena.h"

/* Threads that run one kernel together, each bound to its core and with memory of its own there. */

struct team {
	struct member *members; /* the calling thread is the first */
	size_t size;
	struct arena arena;
};

/* Divides the memory among the members. 0 or -errno; the team is to be freed either way. */
int team_form(struct team *team, const unsigned int *cpus, size_t size, uint64_t memory_bytes);
void team_free(struct team *team);

#define AUTO_TEAM __attribute__((cleanup(team_free)))

/* One of a kernel set's streams, or one of its peaks. */
struct task {
	uint64_t (*stream)(void *memory, size_t size);
	uint64_t (*peak)(uint64_t rounds);
	double seconds;
	size_t cached_bytes; /* if not 0, a stream sweeps only so much of each member's memory */
};

struct outcome {
	uint64_t work; /* all the bytes or FLOPs */
	/*
	 * The work per second in the best time slot in which no member was preempted. If there was
	 * no such slot, "disturbed" is set, and this is the sum of each member's work per second of
	 * CPU time.
	 */
	double rate;
	bool disturbed;
	double steadiness; /* the median rate of those slots, divided by the best */
};

/* 0 or -errno. */
int team_run(struct team *team, const struct task *task, struct outcome *outcome);
