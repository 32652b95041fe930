/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "preload/common/base/wire.h"

/* Why some of the time has no count. The values are part of the dump format. */
enum fault {
	FAULT_NONE,
	FAULT_NEVER_RAN, /* opened, but the kernel found no free counter */
	FAULT_DESCRIPTOR_LIMIT,
	FAULT_OPEN_FAILED,
	FAULT_READ_FAILED, /* as when read() gives 0 bytes */
	FAULT_IMPOSSIBLE_RATE,
	FAULT_SHORT_LIVED,  /* one of very many short threads, which get no counters */
	FAULT_UNTRANSLATED, /* it ran code that the translator has to leave alone */
	FAULT_NO_BURST,
	FAULT_HOLDER_LOST, /* the other job that held the socket's counters died, or went silent */
	FAULT_NO_RESCTRL_COUNT,
	FAULT_COUNT,
};

/*
 * How long one group of events was counted. The values stand for counted_ns. If the group was
 * multiplexed, running_ns is less, and the values have been scaled up already. missed_ns has no
 * count at all. For a thread these are CPU times.
 *
 * On a hybrid processor the groups of a set divide the time between them. Each has as counted_ns
 * only the time on its own kind of core, and the set's first group has the missed time.
 */
struct dump_schedule {
	uint64_t counted_ns;
	uint64_t running_ns;
	uint64_t missed_ns;
	enum fault fault;
};

/*
 * For a thread or a region: a value for each of the plan's thread events and a schedule for each
 * of its groups. For a socket: a value and a schedule for each event of the domain.
 * Values are counts, without their weights.
 */
struct dump_counts {
	uint64_t *values;
	size_t value_count;
	struct dump_schedule *schedules;
	size_t schedule_count;
};

extern const struct wire_layout dump_counts_layout;

/* Zeroed counts. 0 or -ENOMEM. */
int dump_counts_init(struct dump_counts *counts, size_t value_count, size_t schedule_count,
		     struct arena *arena);
void dump_counts_clear(struct dump_counts *counts);
/* Adds as many values and schedules as both have. */
void dump_counts_add(struct dump_counts *sum, const struct dump_counts *part);
