/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/counters/open.h"
#include "preload/common/dump/counts.h"

/*
 * The arithmetic of counters that the kernel may multiplex. Each interval is scaled by its own
 * times, and a reading that cannot be true becomes a fault and never a count.
 */

/* One perf event group: its events, and its readings at the end of the last interval. */
struct counter_group {
	const struct plan_event *events;
	size_t event_count;
	size_t first_value; /* indices into a struct dump_counts */
	size_t schedule;

	uint64_t *values;
	uint64_t enabled_ns;
	uint64_t running_ns;
	/* The time since then in which the group has not yet run. */
	uint64_t carried_ns;
	/* How long that may be, if it has to wait for more than the kernel's rotation; or 0. */
	uint64_t patience_ns;
};

/*
 * Adds the interval that ends with this reading to the counts, scaled to span_ns. If the interval
 * is short and the group was multiplexed out for all of it, it is carried over into the next.
 */
void counter_account(struct counter_group *counter, const struct group_reading *reading,
		     uint64_t span_ns, struct dump_counts *counts);

/* Accounts for what is being carried over, when no further interval will come. */
void counter_settle(struct counter_group *counter, struct dump_counts *counts);

/* Records time for which there is no count, and why. */
void counter_miss(struct dump_schedule *schedule, uint64_t span_ns, enum fault fault);

/* The fault for a perf_event_open() that failed with this -errno. */
enum fault fault_of_open(int error);

/* Is this the first group of its set, the one that has the set's missed time? */
bool group_leads_set(const struct plan *plan, size_t group);
