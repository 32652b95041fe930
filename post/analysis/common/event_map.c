/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/common/event_map.h"

#include "post/dumps/read_periods.h"
#include "post/model/reasons.h"
#include "preload/common/base/text.h"

#define BIT(index) (UINT64_C(1) << (index))
#define FOR_EACH_BIT(index, mask)                                                         \
	for (uint64_t left = (mask), index; left && ((index) = __builtin_ctzll(left), 1); \
	     left &= left - 1)

static struct derived_event *derived_of_user_event(struct event_map *event_map, const char *name)
{
	for (size_t i = DERIVED_FIRST_USER_EVENT; i < event_map->derived_count; i++)
		if (text_equal(event_map->derived_events[i].name, name))
			return &event_map->derived_events[i];
	event_map->derived_events[event_map->derived_count] =
		(struct derived_event){ name, figure_measured(0, "core counters") };
	return &event_map->derived_events[event_map->derived_count++];
}

static struct derived_event *derived_of(struct event_map *event_map, const struct plan_event *event)
{
	switch (event->role) {
	case ROLE_FLOPS:
		return &event_map->derived_events[DERIVED_FLOPS];
	case ROLE_READ_BYTES:
	case ROLE_BYTES:
		return &event_map->derived_events[DERIVED_READ_BYTES];
	case ROLE_WRITE_BYTES:
		return &event_map->derived_events[DERIVED_WRITE_BYTES];
	case ROLE_CYCLES:
		return &event_map->derived_events[DERIVED_CYCLES];
	case ROLE_INSTRUCTIONS:
		return &event_map->derived_events[DERIVED_INSTRUCTIONS];
	case ROLE_USER:
		return derived_of_user_event(event_map, event->name);
	default:
		return NULL;
	}
}

static struct derived_event *derived_of_error(struct event_map *event_map,
					      const struct plan_event *event)
{
	if (event->role < ROLE_FLOPS_ERROR || event->role > ROLE_WRITE_ERROR)
		return NULL;
	return &event_map->derived_events[DERIVED_FLOPS + (event->role - ROLE_FLOPS_ERROR)];
}

/*
 * On a hybrid processor, some kinds of core may lack an event. Finds the groups that run on those
 * kinds, whose time then counts as missed.
 */
static void find_sets(struct derived_event *derived, const struct plan *plan)
{
	uint64_t seen = 0;
	unsigned int sets = 0;

	FOR_EACH_BIT(group, derived->groups) {
		sets += !(seen & BIT(group));
		for (size_t other = 0; other < plan->group_count; other++)
			if (plan->groups[other].set == plan->groups[group].set)
				seen |= BIT(other);
	}
	derived->blind_groups = seen & ~derived->groups;
	derived->set_weight = sets ? 1.0 / sets : 0;
}

static struct figure usual_origin(const struct derived_event *derived,
				  const struct plan_capability *capability)
{
	struct figure origin = origin_in_plan(capability, "core counters");

	origin.has_error = derived->error_events;
	return derived->events ? origin : why_not_planned(capability);
}

/*
 * The origin of a thread's own bytes. If the memory controllers are read, the plan's capability for
 * bytes describes those, and does not apply here.
 */
static struct figure fills_origin(const struct derived_event *derived, const struct plan *plan)
{
	struct figure origin = usual_origin(derived, &plan->capabilities[SUBJECT_BYTES]);

	if (plan_reads_controllers(plan)) {
		if (!derived->events)
			return *why(WHY_NOT_PER_THREAD);
		origin = figure_measured(0, "the cores' own fills from DRAM");
		origin.cause = "It leaves out what is written back.";
	}
	if (figure_known(&origin) && !origin.has_error) {
		origin.quality = MIN(origin.quality, QUALITY_ESTIMATED);
		origin.bound = BOUND_LOWER;
	}
	return origin;
}

static void set_native_origins(struct derived_event *derived_events, const struct plan *plan)
{
	const struct plan_capability *capabilities = plan->capabilities;
	const struct figure *reads = &derived_events[DERIVED_READ_BYTES].origin;

	derived_events[DERIVED_FLOPS].origin =
		usual_origin(&derived_events[DERIVED_FLOPS], &capabilities[SUBJECT_FLOPS]);
	derived_events[DERIVED_CYCLES].origin =
		usual_origin(&derived_events[DERIVED_CYCLES], &capabilities[SUBJECT_CYCLES]);
	derived_events[DERIVED_INSTRUCTIONS].origin =
		usual_origin(&derived_events[DERIVED_INSTRUCTIONS], &capabilities[SUBJECT_CYCLES]);
	derived_events[DERIVED_READ_BYTES].origin =
		fills_origin(&derived_events[DERIVED_READ_BYTES], plan);
	if (derived_events[DERIVED_WRITE_BYTES].events)
		derived_events[DERIVED_WRITE_BYTES].origin = usual_origin(
			&derived_events[DERIVED_WRITE_BYTES], &capabilities[SUBJECT_BYTES]);
	else if (reads->reason)
		derived_events[DERIVED_WRITE_BYTES].origin =
			figure_missing(reads->reason, reads->cause, reads->fix);
	else
		derived_events[DERIVED_WRITE_BYTES].origin = *why(WHY_NO_WRITES);
}

static void set_simulated_origins(struct derived_event *derived_events, const struct plan *plan)
{
	for (int i = 0; i < DERIVED_FIRST_USER_EVENT; i++) {
		enum subject subject = i == DERIVED_FLOPS ? SUBJECT_FLOPS : SUBJECT_BYTES;

		derived_events[i].origin =
			origin_in_plan(&plan->capabilities[subject], "simulator");
		derived_events[i].origin.quality = QUALITY_SIMULATED;
		if (!derived_events[i].events)
			derived_events[i].origin = *why(WHY_SIMULATED);
	}
}

static void follow_plan(struct event_map *event_map, const struct plan *plan)
{
	for (size_t i = 0; i < plan->thread_event_count; i++) {
		struct derived_event *derived = derived_of(event_map, &plan->thread_events[i]);

		if (derived) {
			derived->events |= BIT(i);
			derived->groups |= BIT(plan->thread_events[i].group);
		} else if ((derived = derived_of_error(event_map, &plan->thread_events[i]))) {
			derived->error_events |= BIT(i);
		}
	}
	FOR_EACH(derived, event_map->derived_events, event_map->derived_count)
		find_sets(derived, plan);
	if (event_map->simulated)
		set_simulated_origins(event_map->derived_events, plan);
	else
		set_native_origins(event_map->derived_events, plan);
}

static bool has_counted_anything(const struct dump_process *process)
{
	FOR_EACH(thread, process->threads, process->thread_count)
		FOR_EACH(value, thread->counts.values, thread->counts.value_count)
			if (*value)
				return true;
	return false;
}

/*
 * Counters that counted nothing for the probe are still opened. Their zeros are believed only if
 * something has moved for this process.
 */
static bool has_dead_counters(const struct record *record)
{
	return record->plan &&
	       record->plan->capabilities[SUBJECT_CYCLES].obstacle == OBSTACLE_DEAD_COUNTERS &&
	       !has_counted_anything(&record->process);
}

static void blame_dead_counters(struct event_map *event_map)
{
	const struct plan_capability *capabilities = event_map->plan->capabilities;

	FOR_EACH(derived, event_map->derived_events, DERIVED_FIRST_USER_EVENT) {
		size_t index = (size_t)(derived - event_map->derived_events);
		enum subject subject = index == DERIVED_FLOPS ? SUBJECT_FLOPS : SUBJECT_CYCLES;

		if (derived->events && !derived->error_events)
			derived->origin = why_not_planned(&capabilities[subject]);
	}
}

const struct event_map *event_map_of(const struct record *record, struct map *event_maps,
				     struct arena *arena)
{
	const struct plan *plan = record->plan;
	bool is_dead = has_dead_counters(record);
	struct event_map *event_map =
		MAP_GET(event_maps, record->process.plan_id ^ is_dead, struct event_map, arena);

	if (event_map->derived_events)
		return event_map;
	event_map->plan = plan;
	event_map->simulated = record->process.simulated;
	event_map->derived_count = DERIVED_FIRST_USER_EVENT;
	event_map->derived_events =
		NEW(arena, struct derived_event,
		    DERIVED_FIRST_USER_EVENT + (plan ? plan->thread_event_count : 0));
	if (plan)
		follow_plan(event_map, plan);
	else
		FOR_EACH(derived, event_map->derived_events, event_map->derived_count)
			derived->origin = *why(WHY_PLAN_LOST);
	if (is_dead)
		blame_dead_counters(event_map);
	return event_map;
}

static uint64_t first_bits(size_t count)
{
	return count < 64 ? BIT(count) - 1 : UINT64_MAX;
}

void event_map_tally(const struct event_map *event_map, const struct dump_counts *counts,
		     struct tally *tallies)
{
	uint64_t values = first_bits(counts->value_count);
	uint64_t schedules = first_bits(counts->schedule_count);

	for (size_t i = 0; i < event_map->derived_count; i++) {
		const struct derived_event *derived = &event_map->derived_events[i];

		FOR_EACH_BIT(event, derived->events & values)
			tallies[i].value += (double)counts->values[event] *
					    event_map->plan->thread_events[event].weight;
		tallies[i].value = MAX(tallies[i].value, 0); /* some weights are negative */
		FOR_EACH_BIT(event, derived->error_events & values)
			tallies[i].error += (float)counts->values[event];
		FOR_EACH_BIT(group, derived->groups & schedules)
			tally_add_schedule(&tallies[i], &counts->schedules[group],
					   derived->set_weight);
		FOR_EACH_BIT(group, derived->blind_groups & schedules) {
			const struct dump_schedule *blind = &counts->schedules[group];

			tally_add_schedule(
				&tallies[i],
				&(struct dump_schedule){
					.missed_ns = blind->counted_ns + blind->missed_ns,
					.fault = blind->fault,
				},
				derived->set_weight);
		}
	}
}

/*
 * A thread that hardly ran may have no count. It gets no weight, so that it does not lower the
 * coverage of the sum.
 */
static struct total derived_total(const struct event_map *event_map, const struct tally *tallies,
				  size_t derived, double weight)
{
	const struct figure *origin = &event_map->derived_events[derived].origin;
	struct figure figure = tally_figure(&tallies[derived], origin);

	if (figure_known(&figure))
		return (struct total){ figure, weight, weight * figure.coverage };
	if (figure_known(origin) &&
	    tally_is_whole(&(struct tally){ .missed_seconds = (float)weight,
					    .fault = tallies[derived].fault }))
		weight = 0;
	return (struct total){ figure, weight };
}

void event_map_add_amounts(const struct event_map *event_map, const struct tally *tallies,
			   double weight, struct amounts *amounts)
{
	static const enum amount amount_of[DERIVED_FIRST_USER_EVENT] = {
		AMOUNT_FLOPS,  AMOUNT_READ_BYTES,   AMOUNT_WRITE_BYTES,
		AMOUNT_CYCLES, AMOUNT_INSTRUCTIONS,
	};
	struct total parts[DERIVED_FIRST_USER_EVENT];
	struct figure *bytes = &parts[DERIVED_READ_BYTES].figure;

	for (size_t derived = 0; derived < DERIVED_FIRST_USER_EVENT; derived++) {
		parts[derived] = derived_total(event_map, tallies, derived, weight);
		total_merge(&amounts->of[amount_of[derived]], &parts[derived]);
	}
	if (figure_known(&parts[DERIVED_WRITE_BYTES].figure)) {
		*bytes = figure_sum(bytes, &parts[DERIVED_WRITE_BYTES].figure);
		/* The writes may be too many by more than the reads are too few. */
		bytes->bound = parts[DERIVED_WRITE_BYTES].figure.bound;
	}
	total_merge(&amounts->of[AMOUNT_BYTES], &parts[DERIVED_READ_BYTES]);
}

void event_map_add_event(const struct event_map *event_map, const struct tally *tallies,
			 double weight, const char *name, struct total *total)
{
	for (size_t derived = DERIVED_FIRST_USER_EVENT; derived < event_map->derived_count;
	     derived++) {
		if (text_equal(event_map->derived_events[derived].name, name)) {
			struct total part = derived_total(event_map, tallies, derived, weight);

			total_merge(total, &part);
		}
	}
}

void event_map_add_events(const struct event_map *event_map, const struct tally *tallies,
			  double weight, struct map *events, struct arena *arena)
{
	for (size_t derived = DERIVED_FIRST_USER_EVENT; derived < event_map->derived_count;
	     derived++) {
		struct total part = derived_total(event_map, tallies, derived, weight);

		total_merge(event_total_in(events, event_map->derived_events[derived].name, false,
					   arena),
			    &part);
	}
}
