/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/counters/group.h"

/* One thread's core counters, in the groups that the probe has seen to work. */
struct core_counters;

/* The caller supplies the memory: so many zeroed bytes, aligned as malloc() aligns them. */
size_t core_counters_size(const struct plan *plan);

#define NO_GROUP SIZE_MAX

struct core_opening {
	pid_t tid;
	int descriptor_limit; /* no descriptor from this one upward is kept */
	size_t turn;	      /* the group that is to start, beside those that always run */
	/* May be NULL. It may give the group a disabled software event for a leader; or else -1. */
	int (*open_leader)(const struct plan *plan, size_t group, pid_t tid);
};

/*
 * Opens and starts the plan's thread events. A group that does not open is a fault in every read.
 * False if that was for want of descriptors.
 */
bool core_counters_open(struct core_counters *thread, const struct plan *plan,
			const struct core_opening *opening);

/* The descriptor that open_leader() gave this group, or -1. */
int core_counters_leader(const struct core_counters *thread, size_t group);

/* Stops one group and starts another. Either may be NO_GROUP. */
void core_counters_give_turn(const struct core_counters *thread, size_t from, size_t to);

/*
 * Adds what was counted since the last call. cpu_ns is the thread's CPU time since then, which a
 * group with a fault has missed. Only one thread of a process may call this at a time.
 */
void core_counters_read(struct core_counters *thread, uint64_t cpu_ns, struct dump_counts *counts);

/* After the last read: accounts for the time that a multiplexed group still carries over. */
void core_counters_settle(struct core_counters *thread, struct dump_counts *counts);

void core_counters_close(struct core_counters *thread);
