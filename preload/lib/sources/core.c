/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The source for each thread's core counters. A thread's descriptors may be in an annex's table, so
 * whatever uses them goes through annexes_call().
 */

#include <stdalign.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/queue.h>
#include <sys/resource.h>

#include "preload/lib/profile/attribution.h"
#include "preload/lib/sources/translator.h"
#include "preload/lib/sources/turns.h"
#include "preload/lib/threads/annex.h"

#define LONGEST_TICK_NS (240 * NS_PER_MS)

struct counted_thread {
	LIST_ENTRY(counted_thread) link;
	size_t table;
	struct count_ring ring;
	uint64_t period_ns;
	struct attribution attributions[SAMPLED_GROUPS_MAX];
	alignas(max_align_t) char counters[]; /* a struct core_counters */
};

static struct {
	struct plan plan; /* less the groups of estimates */
	bool by_function;
	LIST_HEAD(, counted_thread) threads;
	bool is_full[COUNTER_TABLES_MAX];
	struct turns turns;
	uint64_t period_ns;
} cores;

static struct source core_source;

/* The arguments of a function that is called in a table's thread. */
struct errand {
	struct counted_thread *thread;
	struct core_opening opening;
	bool keeps_part; /* if descriptors run out */
	bool had_room;
	uint64_t cpu_ns;
	struct dump_counts *counts;
	size_t table;
	size_t last_turn;
};

static struct core_counters *counters_of(struct counted_thread *thread)
{
	return (struct core_counters *)thread->counters;
}

static bool start(const struct plan *plan, const struct settings *settings)
{
	memset(&cores, 0, sizeof(cores));
	cores.plan = *plan;
	while (plan_has_estimates(&cores.plan))
		cores.plan.group_count--;
	cores.by_function = settings->functions;
	cores.period_ns = FINE_PERIOD_NS;
	turns_init(&cores.turns, &cores.plan);
	core_source.thread_state_size =
		sizeof(struct counted_thread) + core_counters_size(&cores.plan);
	return plan_has_thread_counts(plan) && !plan->simulated_cache_bytes;
}

static bool map_ring(struct counted_thread *thread)
{
	for (size_t group = 0; group < cores.plan.group_count; group++) {
		int leader = core_counters_leader(counters_of(thread), group);

		if (leader >= 0 && !count_ring_add(&thread->ring, &cores.plan, group, leader))
			return false;
	}
	thread->period_ns = FINE_PERIOD_NS;
	return true;
}

static void close_counters(void *thread_state)
{
	struct counted_thread *thread = thread_state;

	count_ring_close(&thread->ring);
	core_counters_close(counters_of(thread));
}

/* The counts matter more than their samples, which take locked memory. */
static void open_counters(void *argument)
{
	struct errand *errand = argument;
	struct counted_thread *thread = errand->thread;

	errand->had_room = core_counters_open(counters_of(thread), &cores.plan, &errand->opening);
	if (!errand->had_room && !errand->keeps_part) {
		close_counters(thread);
	} else if (!map_ring(thread)) {
		close_counters(thread);
		errand->opening.open_leader = NULL;
		core_counters_open(counters_of(thread), &cores.plan, &errand->opening);
	}
}

static bool open_in(size_t table, int descriptor_limit, struct errand *errand)
{
	errand->thread->table = table;
	errand->opening.descriptor_limit = descriptor_limit;
	annexes_call(table, open_counters, errand);
	cores.is_full[table] = !errand->had_room;
	return errand->had_room;
}

/* Half of the sampler's table is left to the sockets' events, the elections and the profile. */
static void open_thread(void *state, pid_t tid)
{
	struct errand errand = { state, { tid, .turn = cores.turns.current } };
	struct rlimit limit = { 0 };
	int usable;

	getrlimit(RLIMIT_NOFILE, &limit);
	usable = plan_usable_descriptors(limit.rlim_cur);
	if (cores.by_function && profile_is_possible())
		errand.opening.open_leader = count_ring_open_leader;
	LIST_INSERT_HEAD(&cores.threads, errand.thread, link);
	for (size_t table = SAMPLERS_TABLE; table <= annexes_count(); table++)
		if (!cores.is_full[table] &&
		    open_in(table, table == SAMPLERS_TABLE ? usable / 2 : INT_MAX, &errand))
			return;
	errand.keeps_part = true;
	if (annexes_add() == 0)
		open_in(annexes_count(), INT_MAX, &errand);
	else
		open_in(SAMPLERS_TABLE, usable, &errand);
}

static void read_counters(void *argument)
{
	const struct errand *errand = argument;
	struct counted_thread *thread = errand->thread;

	core_counters_read(counters_of(thread), errand->cpu_ns, errand->counts);
	if (!thread->ring.page || thread->period_ns == cores.period_ns)
		return;
	thread->period_ns = cores.period_ns;
	for (size_t group = 0; group < cores.plan.group_count; group++)
		ioctl(core_counters_leader(counters_of(thread), group), PERF_EVENT_IOC_PERIOD,
		      &thread->period_ns);
}

static void read_thread(void *state, uint64_t cpu_ns, struct dump_counts *counts)
{
	struct errand errand = { state, .cpu_ns = cpu_ns, .counts = counts };

	annexes_call(errand.thread->table, read_counters, &errand);
}

static void settle_thread(void *state, struct dump_counts *counts)
{
	core_counters_settle(counters_of(state), counts);
}

static void take_samples(struct counted_thread *thread)
{
	struct count_interval interval;

	while (count_ring_take(&thread->ring, &interval)) {
		struct dump_profile_entry entry;

		interval.frame.pc = translator_program_address(interval.frame.pc);
		entry = profile_entry_of_frame(interval.frame, interval.in_kernel);
		attribution_add(&thread->attributions[interval.group], &entry, &interval);
	}
}

static void close_thread(void *state)
{
	struct counted_thread *thread = state;

	take_samples(thread);
	FOR_EACH(attribution, thread->attributions, SAMPLED_GROUPS_MAX)
		attribution_finish(attribution);
	annexes_call(thread->table, close_counters, thread);
	cores.is_full[thread->table] = false;
	LIST_REMOVE(thread, link);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares "thread" */
#define FOR_EACH_THREAD(thread)                                                  \
	for (struct counted_thread *thread = LIST_FIRST(&cores.threads); thread; \
	     thread = LIST_NEXT(thread, link))
/* NOLINTEND(bugprone-macro-parentheses) */

static void give_turn(void *argument)
{
	const struct errand *errand = argument;

	FOR_EACH_THREAD(thread)
		if (thread->table == errand->table)
			core_counters_give_turn(counters_of(thread), errand->last_turn,
						cores.turns.current);
}

/* Returns how long it may be until the next call. */
static uint64_t follow_turns(void)
{
	struct errand errand = { .last_turn = cores.turns.current };

	turns_advance(&cores.turns, clock_now());
	for (; cores.turns.current != errand.last_turn && errand.table <= annexes_count();
	     errand.table++)
		annexes_call(errand.table, give_turn, &errand);
	if (cores.turns.ends_ns == UINT64_MAX)
		return UINT64_MAX;
	return cores.turns.ends_ns - MIN(clock_now(), cores.turns.ends_ns);
}

static uint64_t tick(void)
{
	uint64_t age_ns = clock_now() - cores.turns.began_ns, pause_ns = UINT64_MAX, turn_ns;

	if (cores.by_function && profile_is_possible()) {
		code_map_begin_round();
		cores.period_ns = ring_period_ns(age_ns);
		pause_ns = MIN(MAX(age_ns / 8, PROFILE_TICK_NS), LONGEST_TICK_NS);
	}
	FOR_EACH_THREAD(thread) {
		take_samples(thread);
		if (thread->ring.page)
			pause_ns = MIN(pause_ns, count_ring_capacity_ns(thread->period_ns) / 2);
	}
	turn_ns = follow_turns();
	return MIN(pause_ns, turn_ns);
}

static void begin(void)
{
	struct count_interval before_the_window;

	FOR_EACH_THREAD(thread) {
		while (count_ring_take(&thread->ring, &before_the_window))
			continue;
		memset(thread->attributions, 0, sizeof(thread->attributions));
	}
	turns_begin(&cores.turns, clock_now());
}

static struct source core_source = {
	.start = start,
	.open_thread = open_thread,
	.read_thread = read_thread,
	.settle_thread = settle_thread,
	.close_thread = close_thread,
	.tick = tick,
	.begin = begin,
};
DEFINE_SOURCE(core_source);
