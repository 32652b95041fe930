/* SPDX-License-Identifier: BSD-3-Clause */
/* --estimate: FLOPs and bytes from the translator's bursts, where the plan has no counters for
 * them. */
#include <string.h>

#include "preload/common/base/text.h"
#include "preload/common/cache/share.h"
#include "preload/lib/profile/entries.h"
#include "preload/lib/sources/simulated_plan.h"
#include "preload/lib/sources/translator.h"

#define NOT_PRELOADED      \
	TRANSLATOR_LIBRARY \
	" is not preloaded; use 'dramtally run --estimate', or put it after libdramtally.so in LD_PRELOAD"

#define PROFILE_PAUSE_NS NS_PER_SECOND

enum part {
	PART_FLOPS,
	PART_BYTES,
	PART_COUNT,
};

struct estimated_thread {
	struct translated_thread *translated;
	/* CPU time for which there is no estimate yet. A later one will stand for it too. */
	uint64_t waiting_ns[PART_COUNT];
};

static struct {
	const char *obstacle;
	bool takes_profile;
	bool window_open;
	int groups[PART_COUNT];	 /* in the plan; -1 for what is not estimated */
	int events[VALUE_COUNT]; /* likewise */
	uint64_t cache_bytes;
	uint64_t profile_taken_ns;
} estimate;

static enum part part_of(int value)
{
	return value < COUNTER_READ_BYTES || value == VALUE_FLOPS_ERROR ? PART_FLOPS : PART_BYTES;
}

static struct plan_event event_of(int value)
{
	static const struct plan_event others[VALUE_COUNT] = {
		[VALUE_FLOPS_ERROR] = { "flops_error", ROLE_FLOPS_ERROR, 1 },
		[VALUE_READ_ERROR] = { "read_bytes_error", ROLE_READ_ERROR, 1 },
		[VALUE_WRITE_ERROR] = { "write_bytes_error", ROLE_WRITE_ERROR, 1 },
		[VALUE_TIMELINE_BYTES] = { "timeline_bytes", ROLE_TIMELINE_BYTES, 1 },
	};

	return value < COUNTER_COUNT ? simulated_events[value] : others[value];
}

static uint64_t find_cache_bytes(const struct plan *plan, const struct launch *launch)
{
	const struct translator *translator = translator_find();
	struct rank_placement placement = { launch->local_tasks, translator->openmp_threads };
	struct measured_cache measured = translator->measured_cache;

	if (translator->rank_cache_bytes)
		return translator->rank_cache_bytes;
	cpulist_of_thread(&placement.cpus, getpid());
	return cache_to_model(cache_share(plan, &placement, measured));
}

static void add_part(struct plan *plan, enum part part, const char *source)
{
	uint32_t group = plan->group_count++, set = 0;

	FOR_EACH(other, plan->groups, group)
		set = MAX(set, other->set + 1);
	plan->groups[group] = (struct plan_group){ set, .is_estimate = true };
	estimate.groups[part] = (int)group;
	for (int value = 0; value < VALUE_COUNT; value++) {
		if (part_of(value) != part)
			continue;
		estimate.events[value] = (int)plan->thread_event_count++;
		plan->thread_events[estimate.events[value]] = event_of(value);
		plan->thread_events[estimate.events[value]].group = group;
	}
	plan->capabilities[part == PART_FLOPS ? SUBJECT_FLOPS : SUBJECT_BYTES] =
		(struct plan_capability){ QUALITY_ESTIMATED, BOUND_NONE, source, "", "", "", "" };
}

static bool make_room(struct plan *plan, struct arena *arena)
{
	struct plan_event *events = ARENA_NEW(arena, struct plan_event, PLAN_THREAD_EVENTS_MAX);
	struct plan_group *groups = ARENA_NEW(arena, struct plan_group, PLAN_GROUPS_MAX);

	if (!events || !groups || plan->thread_event_count + VALUE_COUNT > PLAN_THREAD_EVENTS_MAX ||
	    plan->group_count + PART_COUNT > PLAN_GROUPS_MAX)
		return false;
	for (size_t i = 0; i < plan->thread_event_count; i++)
		events[i] = plan->thread_events[i];
	for (size_t i = 0; i < plan->group_count; i++)
		groups[i] = plan->groups[i];
	plan->thread_events = events;
	plan->groups = groups;
	return true;
}

static bool has_events(const struct plan *plan, enum event_role first, enum event_role last)
{
	FOR_EACH(event, plan->thread_events, plan->thread_event_count)
		if (event->role >= first && event->role <= last)
			return true;
	return false;
}

/* Counters that work win. */
static bool amend_plan(struct plan *plan, const struct settings *settings,
		       const struct launch *launch, struct arena *arena)
{
	bool lacks_flops = !has_events(plan, ROLE_FLOPS, ROLE_FLOPS);
	bool lacks_bytes =
		!has_events(plan, ROLE_READ_BYTES, ROLE_BYTES) && !plan_reads_controllers(plan);

	memset(&estimate, 0, sizeof(estimate));
	memset(estimate.groups, -1, sizeof(estimate.groups));
	memset(estimate.events, -1, sizeof(estimate.events));
	if (!settings->estimate || plan->simulated_cache_bytes || !(lacks_flops || lacks_bytes))
		return false;
	estimate.obstacle = translator_find() ? translator_find()->obstacle : NOT_PRELOADED;
	if (!estimate.obstacle && !make_room(plan, arena))
		estimate.obstacle = "too many other events are counted";
	if (estimate.obstacle)
		return false;
	if (lacks_flops)
		add_part(plan, PART_FLOPS, "bursts of translated code");
	if (lacks_bytes) {
		estimate.cache_bytes = find_cache_bytes(plan, launch);
		add_part(plan, PART_BYTES,
			 arena_printf(arena, "bursts through a %s",
				      name_cache_model(estimate.cache_bytes, arena))
				 ?: "bursts");
	}
	return true;
}

static bool start(const struct plan *plan, const struct settings *settings)
{
	if (estimate.obstacle)
		return true;
	if (!plan_has_estimates(plan))
		return false;
	estimate.takes_profile = settings->functions && profile_start();
	translator_find()->start_bursts(estimate.cache_bytes);
	return true;
}

static void open_thread(void *state, pid_t tid)
{
	if (!estimate.obstacle)
		((struct estimated_thread *)state)->translated =
			translator_find()->open_thread(tid);
}

static void add_time(struct dump_schedule *schedule, uint64_t ns, uint64_t untranslated_ns)
{
	/* So little is within any estimate's error. */
	untranslated_ns = untranslated_ns < ns / 100 ? 0 : MIN(untranslated_ns, ns);
	schedule->counted_ns += ns - untranslated_ns;
	schedule->running_ns += ns - untranslated_ns;
	schedule->missed_ns += untranslated_ns;
	if (untranslated_ns)
		schedule->fault = FAULT_UNTRANSLATED;
}

static void read_thread(void *state, uint64_t cpu_ns, struct dump_counts *counts)
{
	struct estimated_thread *thread = state;
	struct translator_counts read = { 0 };

	if (thread->translated)
		translator_find()->read_thread(thread->translated, &read);
	for (int value = 0; value < VALUE_COUNT; value++)
		if (estimate.events[value] >= 0)
			counts->values[estimate.events[value]] += read.values[value];
	for (enum part part = 0; part < PART_COUNT; part++) {
		thread->waiting_ns[part] += cpu_ns;
		if (estimate.groups[part] < 0 ||
		    !(part == PART_FLOPS ? read.has_flops : read.has_bytes))
			continue;
		add_time(&counts->schedules[estimate.groups[part]], thread->waiting_ns[part],
			 read.untranslated_ns);
		thread->waiting_ns[part] = 0;
	}
}

static void settle_thread(void *state, struct dump_counts *counts)
{
	struct estimated_thread *thread = state;

	for (enum part part = 0; part < PART_COUNT; part++) {
		if (estimate.groups[part] >= 0 && thread->waiting_ns[part]) {
			counts->schedules[estimate.groups[part]].missed_ns +=
				thread->waiting_ns[part];
			counts->schedules[estimate.groups[part]].fault = FAULT_NO_BURST;
		}
		thread->waiting_ns[part] = 0;
	}
}

static void close_thread(void *state)
{
	struct estimated_thread *thread = state;

	if (thread->translated)
		translator_find()->close_thread(thread->translated);
}

/* The source that samples owns the profile: it begins the rounds, and describes it. */
static void take_profile(void)
{
	if (estimate.takes_profile && estimate.window_open)
		translator_take_profile();
	estimate.profile_taken_ns = clock_now();
}

/* A large program's profile takes some milliseconds, and other sources may ask for many ticks. */
static uint64_t tick(void)
{
	if (clock_now() - estimate.profile_taken_ns >= PROFILE_PAUSE_NS)
		take_profile();
	return PROFILE_PAUSE_NS;
}

static void begin(void)
{
	estimate.window_open = true;
	if (!estimate.obstacle)
		translator_find()->forget();
}

static void end(void)
{
	take_profile();
	estimate.window_open = false;
}

static void describe(struct totals *totals)
{
	const char *message;

	if (!estimate.obstacle) {
		translator_describe(totals);
		return;
	}
	message = arena_printf(totals->arena, "There is no estimate: %s.", estimate.obstacle);
	if (message)
		totals->add_note(totals, "estimate_unavailable", message);
}

static const struct source bursts = {
	.thread_state_size = sizeof(struct estimated_thread),
	.amend_plan = amend_plan,
	.start = start,
	.open_thread = open_thread,
	.read_thread = read_thread,
	.settle_thread = settle_thread,
	.close_thread = close_thread,
	.tick = tick,
	.begin = begin,
	.end = end,
	.describe = describe,
};
DEFINE_SOURCE(bursts);
