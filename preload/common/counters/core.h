/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/counters/group.h"

/* One thread's core counters, in the groups that the probe has seen to work. */
struct core_counters;

/* The caller supplies the memory: so many zeroed bytes, aligned as malloc() aligns them. */
size_t core_counters_size(const struct plan *plan);

/*
 * Opens and starts the plan's thread events; a thread id of 0 means the caller. A group that does
 * not open, or that would need a descriptor from the limit upward, is a fault in every read.
 */
void core_counters_open(struct core_counters *thread, const struct plan *plan, pid_t tid,
			int descriptor_limit);

/*
 * Adds what was counted since the last call. cpu_ns is the thread's CPU time since then, which a
 * group with a fault has missed. Only one thread of a process may call this at a time.
 */
void core_counters_read(struct core_counters *thread, uint64_t cpu_ns, struct dump_counts *counts);

/* After the last read: accounts for the time that a multiplexed group still carries over. */
void core_counters_settle(struct core_counters *thread, struct dump_counts *counts);

void core_counters_close(struct core_counters *thread);
