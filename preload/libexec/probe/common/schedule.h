/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/*
 * Packs a thread's events into groups. No table can say how many counters are free, and that the
 * kernel accepts a group shows only that it would fit an empty PMU. So each event joins the first
 * group that is seen to run with it, and there is a second group only if there has to be.
 */

/* For an event that takes no counter of a core's, such as a software event. */
#define NO_KIND NULL

void schedule_start(struct probe *probe);

/* 0; the open's -errno; -EBUSY if it opens and never runs; -E2BIG if the plan is full. */
int schedule_add(struct probe *probe, const struct core_kind *kind, const struct plan_event *event);

/* To take back everything that was added after the mark. */
size_t schedule_mark(const struct probe *probe);
void schedule_undo(struct probe *probe, size_t mark);

/* The most groups that take turns on any one kind of core. */
size_t schedule_group_count(const struct probe *probe);
/* Was a group split because others hold more counters than the NMI watchdog does? */
bool schedule_is_crowded(const struct probe *probe);

/* One of the kernel's generic hardware events, for this kind of core. */
struct plan_event schedule_generic_event(const struct probe *probe, const struct core_kind *kind,
					 uint64_t config);

/* Writes the groups into the plan, and closes them. */
void schedule_finish(struct probe *probe);
