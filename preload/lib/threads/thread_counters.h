/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/api/registry.h"
#include "preload/lib/threads/placement.h"

/* What the sampler keeps for one thread: its counters, its CPU time and where it runs. */

#define AFFINITY_TEXT_MAX 256

/* What the counters of all a recording's threads have in common. */
struct counter_context {
	const struct plan *plan;
	struct arena *arena;
	struct placement placement;
	const struct source *sources[SOURCES_MAX]; /* those in use */
	size_t source_count;
};

/* Calls one function of every source in use that has it. */
#define SOURCES_CALL(context, function, ...)                           \
	FOR_EACH(source_, (context)->sources, (context)->source_count) \
		if ((*source_)->function)                              \
	(*source_)->function(__VA_ARGS__)

/* They belong to a slot in the list of threads, and serve each thread that has the slot in turn. */
struct thread_counters {
	enum {
		COUNTERS_UNUSED,
		COUNTERS_WAITING, /* opened if the thread lives to the next tick */
		COUNTERS_COUNTING,
		COUNTERS_CLOSED,
	} state;
	struct counter_context *context;
	struct thread_slot *slot;
	uint64_t cpu_clock_ns;
	int socket;
	struct dump_thread record;
	char affinity[AFFINITY_TEXT_MAX];
	void *source_states[SOURCES_MAX];
};

int counter_context_new_counts(const struct counter_context *context, struct dump_counts *counts);

/* NULL for want of memory. */
struct thread_counters *thread_counters_new(struct counter_context *context,
					    struct thread_slot *slot);

/* Takes on the thread that is now in the slot. */
void thread_counters_attach(struct thread_counters *counters, bool with_counters);

static inline bool thread_counters_are_open(const struct thread_counters *counters)
{
	return counters &&
	       (counters->state == COUNTERS_WAITING || counters->state == COUNTERS_COUNTING);
}

void thread_counters_locate(struct thread_counters *counters);
/* Adds what has been counted since the last read. A waiting thread gets its counters. */
void thread_counters_read(struct thread_counters *counters);
/* The last read of a window or a thread. */
void thread_counters_settle(struct thread_counters *counters);
void thread_counters_clear(struct thread_counters *counters);
void thread_counters_close(struct thread_counters *counters);

/* The record, with the times of the clock and of the recorders brought up to date. */
const struct dump_thread *thread_counters_record(struct thread_counters *counters,
						 uint64_t window_begin_ns, uint64_t now_ns);
