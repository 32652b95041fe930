/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <stdbool.h>

#include "pub_tool_basics.h"

#include "preload/libexec/simulator/cache.h"

/* The counts. Valgrind runs one thread at a time, so nothing here needs a lock. */

#define TRACE_BATCH 1024
/* More than one block can add. */
#define TRACE_SLACK 16384

/* What the instrumented code writes to. */
struct running {
	uint64_t flops[COUNTER_READ_BYTES];
	struct access *next_access;
	struct access trace[TRACE_BATCH + TRACE_SLACK];
	struct simulator_profile_entry
		entries[ACCESS_ENTRIES_MAX]; /* the first is for code without a spot */
};

extern struct running running;

void tally_init(uint64_t cache_bytes);

/* Puts the trace through the cache and empties it. */
void tally_run_trace(void);

/* The index of the spot that starts here; 0 when there are no more. */
unsigned int tally_profile_entry(Addr address);

/* Each is called in the thread itself. */
void tally_thread_resumed(ThreadId thread);
void tally_thread_stopped(ThreadId thread);
void tally_thread_ended(ThreadId thread);
void tally_forked(ThreadId thread);

void tally_forget(void);
/* Keeps one thread's accesses out of the cache. */
void tally_leave_out(ThreadId thread);
void tally_take_thread(UWord kernel_id, uint64_t counts[COUNTER_COUNT]);
size_t tally_take_profile(struct simulator_profile_entry *entries, size_t room);
