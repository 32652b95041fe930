/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/api/registry.h"
#include "preload/lib/threads/placement.h"

/* The sampler's account of one thread: its counters, its CPU time and its place. */

#define AFFINITY_TEXT_MAX 256

/* What all accounts of a recording have in common. */
struct books {
	const struct plan *plan;
	struct arena *arena;
	struct placement placement;
	const struct source *sources[SOURCES_MAX]; /* those in use */
	size_t source_count;
};

/* Calls one function of every source in use that has it. */
#define SOURCES_CALL(books, function, ...)                         \
	FOR_EACH(source_, (books)->sources, (books)->source_count) \
		if ((*source_)->function)                          \
	(*source_)->function(__VA_ARGS__)

/* It belongs to a slot, and serves one thread after another. */
struct account {
	enum {
		ACCOUNT_UNUSED,
		ACCOUNT_WAITING, /* for counters, which it gets if it lives to the next tick */
		ACCOUNT_COUNTING,
		ACCOUNT_CLOSED,
	} state;
	struct books *books;
	struct thread_slot *slot;
	uint64_t cpu_clock_ns;
	int socket;
	struct dump_thread record;
	char affinity[AFFINITY_TEXT_MAX];
	void *source_states[SOURCES_MAX];
};

int books_new_counts(const struct books *books, struct dump_counts *counts);

/* NULL for want of memory. */
struct account *account_new(struct books *books, struct thread_slot *slot);

/* Takes on the thread that is now in the slot. */
void account_admit(struct account *account, bool with_counters);

static inline bool account_is_open(const struct account *account)
{
	return account && (account->state == ACCOUNT_WAITING || account->state == ACCOUNT_COUNTING);
}

void account_locate(struct account *account);
/* Adds what has been counted since the last read. A waiting thread gets its counters. */
void account_read(struct account *account);
/* The last read of a window or a thread. */
void account_settle(struct account *account);
void account_clear(struct account *account);
void account_close(struct account *account);

/* The record, with the times of the clock and of the recorders brought up to date. */
const struct dump_thread *account_record(struct account *account, uint64_t window_begin_ns,
					 uint64_t now_ns);
