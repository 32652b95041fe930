/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/threads/thread_counters.h"

/* The counters and records of all the application's threads, living and ended. */
struct thread_list {
	struct counter_context context;
	uint64_t window_begin_ns; /* 0 before the window */
	uint64_t quick_tick_at_ns;
	struct source_pause {
		uint64_t began_ns;
		uint64_t length_ns;
	} pauses[SOURCES_MAX];
	bool is_frozen; /* after the window */

	/* Threads that ended in the window: the first each on its own, and the rest pooled. */
	struct dump_thread *past;
	size_t past_count;
	struct dump_thread pool;
	size_t short_lived_count;

	/* Should a new thread wait until its counters are open? */
	atomic_bool opens_at_birth;
};

void thread_list_init(struct thread_list *thread_list, const struct plan *plan,
		      const struct settings *settings, struct arena *arena);

/* Opens the counters of new threads, and takes the last reading of those that have ended. */
void thread_list_sweep(struct thread_list *thread_list);

/* Opens the window, forgetting all that came before. Returns the instant. */
uint64_t thread_list_begin(struct thread_list *thread_list);
/* Reads every thread, and looks where it runs. */
void thread_list_tick(struct thread_list *thread_list);
/* Serves the sources that want ticks of their own. Returns when to do so again, or 0. */
uint64_t thread_list_quick_tick(struct thread_list *thread_list);
/* Closes the window: the threads' records stay as they are now. */
void thread_list_end(struct thread_list *thread_list, uint64_t end_ns);
/* Lets go of every thread, for a sampler that is ending. */
void thread_list_close(struct thread_list *thread_list);

/* Adds to "sum" the latest counts of one thread, or with NULL of all, those that ended too. */
void thread_list_read(struct thread_list *thread_list, const struct thread *only,
		      struct dump_counts *sum);
/* The same for all threads, without a new read. */
void thread_list_sum(const struct thread_list *thread_list, struct dump_counts *sum);
uint64_t thread_list_main_mpi_ns(void);

void thread_list_describe(struct thread_list *thread_list, struct totals *totals, uint64_t now_ns);
