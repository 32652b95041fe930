/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/*
 * Packs a thread's events into perf event groups. No table can say how many counters are free. The
 * kernel accepts a group if it would fit an empty PMU, which does not mean that it will run. So
 * each event joins the first group that is seen to run with it, and a new group is started only if
 * there is none.
 */

/* For an event that takes no counter of a core's, such as a software event. */
#define NO_KIND NULL

void schedule_start(struct probe *probe);

/* 0; the open's -errno; -EBUSY if it opens and never runs; -E2BIG if the plan is full. */
int schedule_add(struct probe *probe, const struct core_kind *kind, const struct plan_event *event);

/* schedule_undo() removes every event that was added after the mark was taken. */
size_t schedule_mark(const struct probe *probe);
void schedule_undo(struct probe *probe, size_t mark);

/*
 * The next three are for a processor with one kind of core. A range of events lies between two
 * marks.
 */
struct schedule_range {
	size_t first;
	size_t end;
};

/* Would the first group run with these events in it, if those of the range were not? */
bool schedule_has_room(struct probe *probe, const struct plan_event *events, size_t count,
		       struct schedule_range without);
/* Moves these events out of the first group, into one that takes turns. */
void schedule_give_turns(struct probe *probe, struct schedule_range range);
/* Adds the events as a group of their own. False, with none added, if that does not run. */
bool schedule_add_group(struct probe *probe, const struct plan_event *events, size_t count,
			enum duty duty);

/* Of those that are always enabled, the most groups on a kind of core. Several are multiplexed. */
size_t schedule_group_count(const struct probe *probe);
/* Is any group not always enabled? Events that are added for good would take its counters. */
bool schedule_has_turns(const struct probe *probe);
/* Was a group split because others hold more counters than the NMI watchdog does? */
bool schedule_is_crowded(const struct probe *probe);

/* How many of this event the kernel accepts in one group. */
size_t schedule_count_copies(const struct plan_event *event);

/* One of the kernel's generic hardware events, for this kind of core. */
struct plan_event schedule_generic_event(const struct probe *probe, const struct core_kind *kind,
					 uint64_t config);

/* Writes the groups into the plan, and closes them. */
void schedule_finish(struct probe *probe);
