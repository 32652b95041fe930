/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/counters/group.h"

#include <errno.h>

#include "preload/common/base/clock.h"

/*
 * A multiplexed group gets to run many times in this long. One that does not is being kept off the
 * counters.
 */
#define CARRIED_MAX_NS (100 * NS_PER_MS)

/*
 * Limits on a plausible count. They are far above what any hardware counts, and far below the jump
 * of a counter that has wrapped or does not exist.
 */
#define BURST_MAX 0x1p36
#define COUNTS_PER_NS_MAX 1e3
#define ENERGY_COUNTS_PER_NS_MAX 1e5

static bool is_possible(const struct counter_group *counter, const struct group_reading *reading,
			uint64_t running_ns)
{
	for (size_t i = 0; i < counter->event_count; i++) {
		enum event_role role = counter->events[i].role;
		bool may_be_energy = role == ROLE_PACKAGE_JOULES || role == ROLE_DRAM_JOULES ||
				     role == ROLE_USER;
		double rate = may_be_energy ? ENERGY_COUNTS_PER_NS_MAX : COUNTS_PER_NS_MAX;

		if ((double)(reading->values[i] - counter->values[i]) >
		    BURST_MAX + rate * (double)running_ns)
			return false;
	}
	return true;
}

static uint64_t scale(uint64_t count, uint64_t span_ns, uint64_t running_ns)
{
	return (uint64_t)(((unsigned __int128)count * span_ns + running_ns / 2) / running_ns);
}

void counter_miss(struct dump_schedule *schedule, uint64_t span_ns, enum fault fault)
{
	schedule->missed_ns += span_ns;
	if (span_ns)
		schedule->fault = fault;
}

void counter_account(struct counter_group *counter, const struct group_reading *reading,
		     uint64_t span_ns, struct dump_counts *counts)
{
	struct dump_schedule *schedule = &counts->schedules[counter->schedule];
	uint64_t running_ns = reading->running_ns - counter->running_ns;

	if (running_ns == 0 && span_ns > 0 && span_ns < (counter->patience_ns ?: CARRIED_MAX_NS)) {
		counter->carried_ns = span_ns;
		return;
	}
	if (running_ns == 0) {
		counter_miss(schedule, span_ns, FAULT_NEVER_RAN);
	} else if (!is_possible(counter, reading, running_ns)) {
		counter_miss(schedule, span_ns, FAULT_IMPOSSIBLE_RATE);
	} else {
		span_ns = MAX(span_ns, running_ns);
		for (size_t i = 0; i < counter->event_count; i++)
			counts->values[counter->first_value + i] +=
				scale(reading->values[i] - counter->values[i], span_ns, running_ns);
		schedule->counted_ns += span_ns;
		schedule->running_ns += running_ns;
	}
	for (size_t i = 0; i < counter->event_count; i++)
		counter->values[i] = reading->values[i];
	counter->enabled_ns = reading->enabled_ns;
	counter->running_ns = reading->running_ns;
	counter->carried_ns = 0;
}

void counter_settle(struct counter_group *counter, struct dump_counts *counts)
{
	struct dump_schedule *schedule = &counts->schedules[counter->schedule];
	uint64_t carried_ns = counter->carried_ns;

	counter->enabled_ns += carried_ns;
	counter->carried_ns = 0;
	if (carried_ns == 0)
		return;
	if (schedule->counted_ns < 2 * carried_ns) {
		/* Too little was counted to extrapolate from. A brief wait is no fault, though. */
		schedule->missed_ns += carried_ns;
		if (carried_ns >= CARRIED_MAX_NS && !schedule->counted_ns)
			schedule->fault = FAULT_NEVER_RAN;
		return;
	}
	/* The group was only multiplexed out, so extrapolate from the time before. */
	for (size_t i = 0; i < counter->event_count; i++) {
		uint64_t *value = &counts->values[counter->first_value + i];

		*value += scale(*value, carried_ns, schedule->counted_ns);
	}
	schedule->counted_ns += carried_ns;
}

enum fault fault_of_open(int error)
{
	return error == -EMFILE || error == -ENFILE ? FAULT_DESCRIPTOR_LIMIT : FAULT_OPEN_FAILED;
}

bool group_leads_set(const struct plan *plan, size_t group)
{
	for (size_t earlier = 0; earlier < group; earlier++)
		if (plan->groups[earlier].set == plan->groups[group].set)
			return false;
	return true;
}
