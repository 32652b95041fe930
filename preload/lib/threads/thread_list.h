/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/threads/thread_counters.h"

/* The accounts of all the application's threads, living and ended. */
struct roster {
	struct books books;
	uint64_t window_begin_ns; /* 0 before the window */
	uint64_t quick_tick_at_ns;
	bool is_frozen; /* after it */

	/* Threads that ended in the window: the first each on its own, and the rest pooled. */
	struct dump_thread *past;
	size_t past_count;
	struct dump_thread pool;
	size_t short_lived_count;

	/* Should a new thread wait until its counters are open? */
	atomic_bool opens_at_birth;
};

void roster_init(struct roster *roster, const struct plan *plan, const struct settings *settings,
		 struct arena *arena);

/* Opens the counters of new threads, and settles the accounts of those that have ended. */
void roster_sweep(struct roster *roster);

/* Opens the window, forgetting all that came before. Returns the instant. */
uint64_t roster_begin(struct roster *roster);
/* Reads every thread, and looks where it runs. */
void roster_tick(struct roster *roster);
/* Serves the sources that want ticks of their own. Returns when to do so again, or 0. */
uint64_t roster_quick_tick(struct roster *roster);
/* Closes the window: the threads' records stay as they are now. */
void roster_end(struct roster *roster, uint64_t end_ns);
/* Lets go of every thread, for a sampler that is ending. */
void roster_close(struct roster *roster);

/* Adds to "sum" the latest counts of one thread, or with NULL of all, those that ended too. */
void roster_read(struct roster *roster, const struct thread *only, struct dump_counts *sum);
/* The same for all threads, without a new read. */
void roster_sum(const struct roster *roster, struct dump_counts *sum);
uint64_t roster_main_mpi_ns(void);

void roster_describe(struct roster *roster, struct totals *totals, uint64_t now_ns);
