/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <stdbool.h>

#include "pub_tool_basics.h"

#include "preload/common/cache/cache.h"

/* The counts. Valgrind runs one thread at a time, so nothing here needs a lock. */

#define TRACE_BATCH 1024
/* Room beyond a full batch. It is more than any one block of code can add. */
#define TRACE_SLACK 16384

/* What the instrumented code writes to. */
struct running {
	uint64_t flops[COUNTER_READ_BYTES];
	struct access *next_access;
	struct access trace[TRACE_BATCH + TRACE_SLACK];
	struct simulator_profile_entry
		entries[ACCESS_ENTRIES_MAX]; /* entry 0 is for code that has no entry of its own */
};

extern struct running running;

void counts_init(uint64_t cache_bytes);

/* Puts the trace through the cache and empties it. */
void counts_run_trace(void);

/* The index of the profile entry for the block that starts here; 0 if the table is full. */
unsigned int counts_profile_entry(Addr address);

/* Each is called in the thread itself. */
void counts_thread_resumed(ThreadId thread);
void counts_thread_stopped(ThreadId thread);
void counts_thread_ended(ThreadId thread);
void counts_forked(ThreadId thread);

void counts_forget(void);
/* Keeps one thread's accesses out of the cache. */
void counts_leave_out(ThreadId thread);
void counts_take_thread(UWord kernel_id, uint64_t counts[COUNTER_COUNT]);
size_t counts_take_profile(struct simulator_profile_entry *entries, size_t room);
