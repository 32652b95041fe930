/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/calibrate/counting.h"

#include <limits.h>
#include <math.h>

#include "preload/common/base/clock.h"
#include "preload/common/support/alloc.h"

struct counting counting_start_this_thread(const struct plan *plan, struct arena *arena)
{
	struct core_counters *thread = must_have(arena_alloc(arena, 1, core_counters_size(plan)));

	core_counters_open(thread, plan, &(struct core_opening){ 0, INT_MAX, NO_GROUP });
	return (struct counting){ plan, arena, thread, clock_ns(CLOCK_THREAD_CPUTIME_ID) };
}

static struct dump_counts new_counts(size_t values, size_t schedules, struct arena *arena)
{
	return (struct dump_counts){ NEW(arena, uint64_t, values), values,
				     NEW(arena, struct dump_schedule, schedules), schedules };
}

static struct dump_counts read_domain(struct uncore *uncore, const struct bank *bank,
				      struct arena *arena)
{
	size_t events = uncore->domain->event_count;
	struct dump_counts counts = new_counts(events, events, arena);
	uint64_t asked_at_ns = clock_now();

	bank_read(bank, uncore->readings);
	uncore_account(uncore, asked_at_ns, &counts);
	uncore_settle(uncore, &counts);
	return counts;
}

struct counting counting_start_sockets(const struct plan *plan, struct arena *arena)
{
	struct uncore *domains = NEW(arena, struct uncore, plan->domain_count);
	struct bank *banks = NEW(arena, struct bank, plan->domain_count);

	for (size_t i = 0; i < plan->domain_count; i++) {
		const struct plan_domain *domain = &plan->domains[i];

		if (bank_init(&banks[i], domain, 0, domain->event_count, arena) < 0 ||
		    uncore_init(&domains[i], domain, arena) < 0)
			must_have(NULL);
		bank_open(&banks[i], plan->through_broker);
	}
	for (size_t i = 0; i < plan->domain_count; i++) {
		bank_read(&banks[i], domains[i].readings);
		uncore_start(&domains[i], clock_now());
	}
	return (struct counting){ plan, arena, .banks = banks, .domains = domains };
}

static void add_count(struct role_sums *sums, const struct plan_event *event, uint64_t count)
{
	sums->of[event->role].planned = true;
	sums->of[event->role].amount += event->weight * (double)count;
}

/* An impossible rate shows that the counter is wrong. Any other missed time proves nothing. */
static void add_schedule(struct role_sum *sum, const struct dump_schedule *schedule)
{
	if (schedule->fault == FAULT_IMPOSSIBLE_RATE)
		sum->amount = INFINITY;
	else if (schedule->missed_ns)
		sum->failed = true;
}

static void finish_thread(const struct counting *counting, struct role_sums *sums)
{
	const struct plan *plan = counting->plan;
	struct dump_counts counts =
		new_counts(plan->thread_event_count, plan->group_count, counting->arena);

	core_counters_read(counting->thread,
			   clock_ns(CLOCK_THREAD_CPUTIME_ID) - counting->began_cpu_ns, &counts);
	core_counters_settle(counting->thread, &counts);
	core_counters_close(counting->thread);
	for (size_t i = 0; i < plan->thread_event_count; i++) {
		const struct plan_event *event = &plan->thread_events[i];

		add_count(sums, event, counts.values[i]);
		/* On a hybrid processor, the missed time may be with another group of the set. */
		for (size_t group = 0; group < plan->group_count; group++)
			if (plan->groups[group].set == plan->groups[event->group].set)
				add_schedule(&sums->of[event->role], &counts.schedules[group]);
	}
}

static void finish_domain(struct uncore *uncore, struct bank *bank, struct role_sums *sums,
			  struct arena *arena)
{
	struct dump_counts counts = read_domain(uncore, bank, arena);

	for (size_t i = 0; i < counts.value_count; i++) {
		const struct plan_event *event = &uncore->domain->events[i];

		add_count(sums, event, counts.values[i]);
		add_schedule(&sums->of[event->role], &counts.schedules[i]);
	}
	bank_close(bank);
}

struct role_sums counting_finish(const struct counting *counting)
{
	struct role_sums sums = {};

	if (counting->thread)
		finish_thread(counting, &sums);
	else
		FOR_EACH(domain, counting->domains, counting->plan->domain_count)
			finish_domain(domain, &counting->banks[domain - counting->domains], &sums,
				      counting->arena);
	return sums;
}
