/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/probe/spares.h"

#include "preload/libexec/probe/common/schedule.h"
#include "preload/libexec/probe/common/system.h"
#include "preload/libexec/probe/events/core_sets.h"
#include "preload/libexec/probe/trial.h"

struct events {
	struct plan_event items[TABLE_EVENTS_MAX];
	size_t count;
};

static const struct section *set_of(const struct probe *probe, enum section_kind wanted)
{
	return probe->kind_count == 1 ? core_set_find(probe, probe->kinds, wanted) : NULL;
}

static void add(const struct probe *probe, struct events *events, const struct table_event *entry)
{
	if (events->count < ARRAY_SIZE(events->items) &&
	    core_event_encode(probe->kinds, entry, &events->items[events->count]) == 0)
		events->count++;
}

/* None if one of them cannot be encoded. */
static struct events encode(const struct probe *probe, const struct table_event *entries)
{
	struct events events = { 0 };
	size_t wanted = 0;

	for (; entries; entries = entries->next, wanted++)
		add(probe, &events, entries);
	events.count = events.count == wanted ? wanted : 0;
	return events;
}

/* The FLOP events that the sum stands for; with NULL, those that none does. */
static struct events parts_of(const struct probe *probe, const struct section *set,
			      const struct table_event *sum)
{
	struct events parts = { 0 };

	for (const struct table_event *entry = set->events; entry; entry = entry->next)
		if (table_sum_of(set, entry) == sum)
			add(probe, &parts, entry);
	return parts;
}

static bool schedule_all(struct probe *probe, const struct events *events)
{
	size_t mark = schedule_mark(probe);

	FOR_EACH(event, events->items, events->count) {
		if (schedule_add(probe, probe->kinds, event) < 0) {
			schedule_undo(probe, mark);
			return false;
		}
	}
	return true;
}

static bool fit_beside(struct probe *probe, const struct plan_event *events, size_t count)
{
	return schedule_group_count(probe) == 1 &&
	       schedule_has_room(probe, events, count, (struct schedule_range){ 0 });
}

static size_t count_groups_with_fills(struct probe *probe)
{
	const struct section *set = set_of(probe, SECTION_FILLS);
	struct events fills = encode(probe, set ? set->events : NULL);
	size_t mark = schedule_mark(probe), groups;

	schedule_all(probe, &fills);
	groups = schedule_group_count(probe);
	schedule_undo(probe, mark);
	return groups;
}

/* A hypervisor may let through only the codes that it knows. */
static bool has_dead_sum(const struct probe *probe, const struct section *set)
{
	for (const struct table_event *sum = set->sums; sum; sum = sum->next) {
		struct events parts = parts_of(probe, set, sum);
		struct plan_event event;

		if (core_event_encode(probe->kinds, sum, &event) < 0)
			return true;
		event.width = UINT32_MAX;
		FOR_EACH(part, parts.items, parts.count)
			event.width = MIN(event.width, part->width);
		if (!probe->counts_nothing && !sum->per_128_bits && trial_has_work_for(&event) &&
		    trial_finds_dead(&event))
			return true;
	}
	return false;
}

void spares_prefer_sums(struct probe *probe, size_t mark)
{
	const struct section *set = set_of(probe, SECTION_FLOPS);
	size_t alone = schedule_group_count(probe), with_fills;
	struct events fewer, all;

	if (!set || !set->sums)
		return;
	with_fills = count_groups_with_fills(probe);
	if (with_fills == 1 || has_dead_sum(probe, set))
		return;
	all = encode(probe, set->events);
	fewer = parts_of(probe, set, NULL);
	for (const struct table_event *sum = set->sums; sum; sum = sum->next)
		add(probe, &fewer, sum);
	schedule_undo(probe, mark);
	probe->counts_sums =
		schedule_all(probe, &fewer) && (count_groups_with_fills(probe) < with_fills ||
						(alone > 1 && fit_beside(probe, all.items, 1)));
	if (probe->counts_sums)
		return;
	schedule_undo(probe, mark);
	schedule_all(probe, &all);
}

/* Whether the events can run beside the only group, if need be in the place of the fills. */
static bool make_room(struct probe *probe, const struct plan_event *events, size_t count)
{
	struct schedule_range fills = { probe->first_fill, probe->end_of_fills };

	if (fit_beside(probe, events, count))
		return true;
	if (fills.first == 0 || fills.first == fills.end || schedule_group_count(probe) != 1 ||
	    !schedule_has_room(probe, events, count, fills))
		return false;
	schedule_give_turns(probe, fills);
	return true;
}

bool spares_plan_writes(struct probe *probe)
{
	const struct section *set = set_of(probe, SECTION_FILLS);
	struct events writes = encode(probe, set ? set->writes : NULL);

	if (!writes.count || (!probe->counts_nothing && trial_finds_dead(writes.items)))
		return false;
	if (!fit_beside(probe, writes.items, writes.count) &&
	    make_room(probe, writes.items, writes.count))
		return schedule_add_group(probe, writes.items, writes.count, DUTY_TURNS);
	return schedule_all(probe, &writes);
}

/*
 * Events that are seen together give a ratio that the job's phases do not disturb. With a single
 * spare counter they are seen one by one. With none, the kernel rotates the groups for the length
 * of a glimpse: which is worth it only if the figure is needed, or they are rotated anyway.
 */
static void add_glimpses(struct probe *probe, const struct events *events, bool is_needed)
{
	bool is_rotated = schedule_group_count(probe) > 1;
	bool is_together = is_rotated || make_room(probe, events->items, events->count);

	if (is_together && schedule_add_group(probe, events->items, events->count, DUTY_GLIMPSES))
		return;
	if (is_rotated || make_room(probe, events->items, 1) || is_needed)
		FOR_EACH(event, events->items, events->count)
			schedule_add_group(probe, event, 1, DUTY_GLIMPSES);
}

static void plan_localities(struct probe *probe)
{
	const struct section *set = set_of(probe, SECTION_FILLS);
	struct events pair = encode(probe, set ? set->localities : NULL);

	if (!pair.count || !schedule_group_count(probe) || !system_has_several_nodes(probe))
		return;
	if (!schedule_has_turns(probe) && fit_beside(probe, pair.items, pair.count))
		schedule_all(probe, &pair);
	else
		add_glimpses(probe, &pair, false);
}

void spares_plan_glimpses(struct probe *probe)
{
	const struct section *set = set_of(probe, SECTION_FLOPS);

	for (const struct table_event *sum = probe->counts_sums ? set->sums : NULL; sum;
	     sum = sum->next) {
		struct events parts = parts_of(probe, set, sum);

		FOR_EACH(part, parts.items, parts.count)
			part->role = ROLE_FLOP_PART;
		add_glimpses(probe, &parts, true);
	}
	plan_localities(probe);
}
