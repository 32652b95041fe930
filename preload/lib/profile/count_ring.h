/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/profile/entries.h"
#include "preload/lib/profile/ring.h"

/*
 * Samples of a thread's core counters. Each group gets a CPU clock for its leader, whose samples
 * hold the totals of all its events. That needs no interrupt from the PMU, and no further counter.
 */

/* The first so many groups can be sampled. The FLOPs and the fills are always among them. */
#define SAMPLED_GROUPS_MAX 12

/* What a group counted between two of its samples, scaled up for the time that it did not run. */
struct count_interval {
	size_t group;
	struct stack_frame frame; /* at its end; the stack lasts until the next call */
	bool in_kernel;
	double counts[SAMPLED_COUNT];
	double span_ns; /* the time that the counts stand for */
};

/* A zeroed struct is closed. */
struct count_ring {
	const struct plan *plan;
	struct perf_event_mmap_page *page;
	int mapped; /* the leader whose ring it is */
	struct sampled_group {
		uint64_t id;
		uint64_t enabled_ns;
		uint64_t running_ns;
		uint64_t disabled_ns;
		double lately_passed_ns; /* these two: sums in which older samples fade */
		double lately_running_ns;
	} groups[SAMPLED_GROUPS_MAX];
	uint64_t values[PLAN_THREAD_EVENTS_MAX];
};

/* A disabled leader for the group; -1 if it has nothing to sample, or the kernel refuses. */
int count_ring_open_leader(const struct plan *plan, size_t group, pid_t tid);

/* Once its group is complete: sends a leader's samples to the ring. False for want of memory. */
bool count_ring_add(struct count_ring *ring, const struct plan *plan, size_t group, int leader);

/* How much CPU time it takes to fill a ring. */
uint64_t count_ring_capacity_ns(uint64_t period_ns);

/* Takes the oldest sample, or returns false. */
bool count_ring_take(struct count_ring *ring, struct count_interval *interval);

void count_ring_close(struct count_ring *ring);
