/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/dump/counts.h"

#include <errno.h>

#include "preload/common/plan/plan.h"

/* clang-format off */
static const struct wire_layout schedule_layout = WIRE_LAYOUT(struct dump_schedule,
	WIRE_VALUE(struct dump_schedule, counted_ns),
	WIRE_VALUE(struct dump_schedule, running_ns),
	WIRE_VALUE(struct dump_schedule, missed_ns),
	WIRE_ENUM(struct dump_schedule, fault, FAULT_COUNT));

const struct wire_layout dump_counts_layout = WIRE_LAYOUT(struct dump_counts,
	WIRE_NUMBERS(struct dump_counts, values, value_count, PLAN_SOCKET_EVENTS_MAX),
	WIRE_STRUCTS(struct dump_counts, schedules, schedule_count, schedule_layout,
		     PLAN_SOCKET_EVENTS_MAX));
/* clang-format on */

int dump_counts_init(struct dump_counts *counts, size_t value_count, size_t schedule_count,
		     struct arena *arena)
{
	uint64_t *values = ARENA_NEW(arena, uint64_t, value_count);
	struct dump_schedule *schedules = ARENA_NEW(arena, struct dump_schedule, schedule_count);

	if (!values || !schedules)
		return -ENOMEM;
	*counts = (struct dump_counts){ values, value_count, schedules, schedule_count };
	return 0;
}

void dump_counts_clear(struct dump_counts *counts)
{
	FOR_EACH(value, counts->values, counts->value_count)
		*value = 0;
	FOR_EACH(schedule, counts->schedules, counts->schedule_count)
		*schedule = (struct dump_schedule){ 0 };
}

void dump_counts_add(struct dump_counts *sum, const struct dump_counts *part)
{
	for (size_t i = 0; i < MIN(sum->value_count, part->value_count); i++)
		sum->values[i] += part->values[i];
	for (size_t i = 0; i < MIN(sum->schedule_count, part->schedule_count); i++) {
		sum->schedules[i].counted_ns += part->schedules[i].counted_ns;
		sum->schedules[i].running_ns += part->schedules[i].running_ns;
		sum->schedules[i].missed_ns += part->schedules[i].missed_ns;
		if (part->schedules[i].fault)
			sum->schedules[i].fault = part->schedules[i].fault;
	}
}
