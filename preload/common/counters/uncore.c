/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/counters/uncore.h"

#include <errno.h>

#include "preload/common/base/clock.h"

/* A socket's event may wait this long for its turn: behind ours, or those of many other readers. */
#define PATIENCE_NS (2 * NS_PER_SECOND)

int uncore_init(struct uncore *uncore, const struct plan_domain *domain, struct arena *arena)
{
	size_t count = domain->event_count;
	uint64_t *values = ARENA_NEW(arena, uint64_t, count);

	*uncore = (struct uncore){ domain, ARENA_NEW(arena, struct bank_reading, count),
				   ARENA_NEW(arena, struct counter_group, count) };
	if (!values || !uncore->readings || !uncore->counters)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		uncore->counters[i] = (struct counter_group){
			&domain->events[i], 1, i, i, &values[i], .patience_ns = PATIENCE_NS,
		};
	return 0;
}

static void start_event(struct counter_group *counter, const struct bank_reading *reading)
{
	counter->values[0] = reading->value;
	counter->enabled_ns = reading->enabled_ns;
	counter->running_ns = reading->running_ns;
	counter->carried_ns = 0;
}

void uncore_start(struct uncore *uncore, uint64_t read_at_ns)
{
	for (size_t i = 0; i < uncore->domain->event_count; i++)
		start_event(&uncore->counters[i], &uncore->readings[i]);
	uncore->read_at_ns = read_at_ns;
}

/* AMD's processors may set a group's total to 0, above all while they have none to show. */
static bool is_broken_off(const struct counter_group *counter, const struct bank_reading *reading)
{
	return counter->events->role == ROLE_JOB_BYTES &&
	       (reading->fault || !counter->running_ns || reading->value < counter->values[0]);
}

/* Returns the time since its last reading, by the event's own clock; 0 if it gave none. */
static uint64_t account_event(struct counter_group *counter, const struct bank_reading *reading,
			      uint64_t elapsed_ns, struct dump_counts *counts)
{
	uint64_t accounted_ns = counter->enabled_ns + counter->carried_ns;
	struct group_reading group;

	if (is_broken_off(counter, reading)) {
		counter_miss(&counts->schedules[counter->schedule], elapsed_ns,
			     reading->fault ? (enum fault)reading->fault : FAULT_NO_RESCTRL_COUNT);
		start_event(counter, reading);
		return 0;
	}
	if (reading->fault) {
		/* If a later read succeeds, it must not count this missed time again. */
		counter->enabled_ns += elapsed_ns;
		counter_miss(&counts->schedules[counter->schedule], elapsed_ns,
			     (enum fault)reading->fault);
		return 0;
	}
	group.enabled_ns = reading->enabled_ns;
	group.running_ns = reading->running_ns;
	group.values[0] = reading->value;
	counter_account(counter, &group,
			reading->enabled_ns - MIN(counter->enabled_ns, reading->enabled_ns),
			counts);
	return reading->enabled_ns - MIN(accounted_ns, reading->enabled_ns);
}

void uncore_account(struct uncore *uncore, uint64_t asked_at_ns, struct dump_counts *counts)
{
	uint64_t passed_ns = 0, clocks = 0, now_ns = clock_now();

	for (size_t i = 0; i < uncore->domain->event_count; i++) {
		uint64_t own_ns = account_event(&uncore->counters[i], &uncore->readings[i],
						asked_at_ns - uncore->read_at_ns, counts);

		passed_ns += own_ns;
		clocks += own_ns > 0;
	}
	/* We may have been preempted between the reads, so date them by the events' own clocks. */
	uncore->read_at_ns += clocks ? passed_ns / clocks : 0;
	uncore->read_at_ns = MIN(MAX(uncore->read_at_ns, asked_at_ns), now_ns);
}

void uncore_settle(struct uncore *uncore, struct dump_counts *counts)
{
	FOR_EACH(counter, uncore->counters, uncore->domain->event_count)
		counter_settle(counter, counts);
}
