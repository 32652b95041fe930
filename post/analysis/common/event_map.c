/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/common/event_map.h"

#include "post/dumps/read_periods.h"
#include "post/model/reasons.h"
#include "preload/common/base/text.h"

#define BIT(index) (UINT64_C(1) << (index))
#define FOR_EACH_BIT(index, mask)                                                         \
	for (uint64_t left = (mask), index; left && ((index) = __builtin_ctzll(left), 1); \
	     left &= left - 1)

bool plan_reads_controllers(const struct plan *plan)
{
	FOR_EACH(domain, plan->domains, plan->domain_count)
		FOR_EACH(event, domain->events, domain->event_count)
			if (counts_bytes(event))
				return true;
	return false;
}

static struct meter *event_meter(struct scheme *scheme, const char *name)
{
	for (size_t i = METER_FIRST_EVENT; i < scheme->meter_count; i++)
		if (text_equal(scheme->meters[i].name, name))
			return &scheme->meters[i];
	scheme->meters[scheme->meter_count] =
		(struct meter){ name, figure_measured(0, "core counters") };
	return &scheme->meters[scheme->meter_count++];
}

static struct meter *meter_of(struct scheme *scheme, const struct plan_event *event)
{
	switch (event->role) {
	case ROLE_FLOPS:
		return &scheme->meters[METER_FLOPS];
	case ROLE_READ_BYTES:
	case ROLE_BYTES:
		return &scheme->meters[METER_READ_BYTES];
	case ROLE_WRITE_BYTES:
		return &scheme->meters[METER_WRITE_BYTES];
	case ROLE_CYCLES:
		return &scheme->meters[METER_CYCLES];
	case ROLE_INSTRUCTIONS:
		return &scheme->meters[METER_INSTRUCTIONS];
	case ROLE_USER:
		return event_meter(scheme, event->name);
	default:
		return NULL;
	}
}

static void find_sets(struct meter *meter, const struct plan *plan)
{
	uint64_t seen = 0;
	unsigned int sets = 0;

	FOR_EACH_BIT(group, meter->groups) {
		sets += !(seen & BIT(group));
		for (size_t other = 0; other < plan->group_count; other++)
			if (plan->groups[other].set == plan->groups[group].set)
				seen |= BIT(other);
	}
	meter->blind_groups = seen & ~meter->groups;
	meter->set_weight = sets ? 1.0 / sets : 0;
}

static struct figure usual_origin(const struct meter *meter,
				  const struct plan_capability *capability)
{
	return meter->events ? origin_in_plan(capability, "core counters")
			     : why_not_planned(capability);
}

/* The finding on bytes tells of the memory controllers, wherever those can be read. */
static struct figure fills_origin(const struct meter *meter, const struct plan *plan)
{
	struct figure origin = usual_origin(meter, &plan->capabilities[SUBJECT_BYTES]);

	if (plan_reads_controllers(plan)) {
		if (!meter->events)
			return *why(WHY_NOT_PER_THREAD);
		origin = figure_measured(0, "the cores' own fills from DRAM");
		origin.cause = "It leaves out what is written back.";
	}
	if (figure_known(&origin)) {
		origin.quality = MIN(origin.quality, QUALITY_ESTIMATED);
		origin.bound = BOUND_LOWER;
	}
	return origin;
}

static void set_native_origins(struct meter *meters, const struct plan *plan)
{
	const struct plan_capability *capabilities = plan->capabilities;
	const struct figure *reads = &meters[METER_READ_BYTES].origin;

	meters[METER_FLOPS].origin =
		usual_origin(&meters[METER_FLOPS], &capabilities[SUBJECT_FLOPS]);
	meters[METER_CYCLES].origin =
		usual_origin(&meters[METER_CYCLES], &capabilities[SUBJECT_CYCLES]);
	meters[METER_INSTRUCTIONS].origin =
		usual_origin(&meters[METER_INSTRUCTIONS], &capabilities[SUBJECT_CYCLES]);
	meters[METER_READ_BYTES].origin = fills_origin(&meters[METER_READ_BYTES], plan);
	if (meters[METER_WRITE_BYTES].events)
		meters[METER_WRITE_BYTES].origin = fills_origin(&meters[METER_WRITE_BYTES], plan);
	else if (reads->reason)
		meters[METER_WRITE_BYTES].origin =
			figure_missing(reads->reason, reads->cause, reads->fix);
	else
		meters[METER_WRITE_BYTES].origin = *why(WHY_NO_WRITES);
}

static void set_simulated_origins(struct meter *meters, const struct plan *plan)
{
	for (int i = 0; i < METER_FIRST_EVENT; i++) {
		enum subject subject = i == METER_FLOPS ? SUBJECT_FLOPS : SUBJECT_BYTES;

		meters[i].origin = origin_in_plan(&plan->capabilities[subject], "simulator");
		meters[i].origin.quality = QUALITY_SIMULATED;
		if (!meters[i].events)
			meters[i].origin = *why(WHY_SIMULATED);
	}
}

static void follow_plan(struct scheme *scheme, const struct plan *plan)
{
	for (size_t i = 0; i < plan->thread_event_count; i++) {
		struct meter *meter = meter_of(scheme, &plan->thread_events[i]);

		if (meter) {
			meter->events |= BIT(i);
			meter->groups |= BIT(plan->thread_events[i].group);
		}
	}
	FOR_EACH(meter, scheme->meters, scheme->meter_count)
		find_sets(meter, plan);
	if (scheme->simulated)
		set_simulated_origins(scheme->meters, plan);
	else
		set_native_origins(scheme->meters, plan);
}

const struct scheme *scheme_of(const struct record *record, struct map *schemes,
			       struct arena *arena)
{
	const struct plan *plan = record->plan;
	struct scheme *scheme = MAP_GET(schemes, record->process.plan_id, struct scheme, arena);

	if (scheme->meters)
		return scheme;
	scheme->plan = plan;
	scheme->simulated = record->process.simulated;
	scheme->meter_count = METER_FIRST_EVENT;
	scheme->meters =
		NEW(arena, struct meter, METER_FIRST_EVENT + (plan ? plan->thread_event_count : 0));
	if (plan)
		follow_plan(scheme, plan);
	else
		FOR_EACH(meter, scheme->meters, scheme->meter_count)
			meter->origin = *why(WHY_PLAN_LOST);
	return scheme;
}

static uint64_t first_bits(size_t count)
{
	return count < 64 ? BIT(count) - 1 : UINT64_MAX;
}

void scheme_tally(const struct scheme *scheme, const struct dump_counts *counts,
		  struct tally *tallies)
{
	uint64_t values = first_bits(counts->value_count);
	uint64_t schedules = first_bits(counts->schedule_count);

	for (size_t i = 0; i < scheme->meter_count; i++) {
		const struct meter *meter = &scheme->meters[i];

		FOR_EACH_BIT(event, meter->events & values)
			tallies[i].value += (double)counts->values[event] *
					    scheme->plan->thread_events[event].weight;
		FOR_EACH_BIT(group, meter->groups & schedules)
			tally_add_schedule(&tallies[i], &counts->schedules[group],
					   meter->set_weight);
		FOR_EACH_BIT(group, meter->blind_groups & schedules) {
			const struct dump_schedule *blind = &counts->schedules[group];

			tally_add_schedule(
				&tallies[i],
				&(struct dump_schedule){
					.missed_ns = blind->counted_ns + blind->missed_ns,
					.fault = blind->fault,
				},
				meter->set_weight);
		}
	}
}

/* A thread that hardly ran may have no count, and takes nothing from the others' coverage. */
static struct total meter_total(const struct scheme *scheme, const struct tally *tallies,
				size_t meter, double weight)
{
	const struct figure *origin = &scheme->meters[meter].origin;
	struct figure figure = tally_figure(&tallies[meter], origin);

	if (figure_known(&figure))
		return (struct total){ figure, weight, weight * figure.coverage };
	if (figure_known(origin) &&
	    tally_is_whole(&(struct tally){ .missed_seconds = (float)weight,
					    .fault = tallies[meter].fault }))
		weight = 0;
	return (struct total){ figure, weight };
}

void scheme_add_amounts(const struct scheme *scheme, const struct tally *tallies, double weight,
			struct amounts *amounts)
{
	static const enum amount amount_of[METER_FIRST_EVENT] = {
		AMOUNT_FLOPS,  AMOUNT_READ_BYTES,   AMOUNT_WRITE_BYTES,
		AMOUNT_CYCLES, AMOUNT_INSTRUCTIONS,
	};
	struct total parts[METER_FIRST_EVENT];
	struct figure *bytes = &parts[METER_READ_BYTES].figure;

	for (size_t meter = 0; meter < METER_FIRST_EVENT; meter++) {
		parts[meter] = meter_total(scheme, tallies, meter, weight);
		total_merge(&amounts->of[amount_of[meter]], &parts[meter]);
	}
	if (figure_known(&parts[METER_WRITE_BYTES].figure))
		*bytes = figure_sum(bytes, &parts[METER_WRITE_BYTES].figure);
	total_merge(&amounts->of[AMOUNT_BYTES], &parts[METER_READ_BYTES]);
}

void scheme_add_event(const struct scheme *scheme, const struct tally *tallies, double weight,
		      const char *name, struct total *total)
{
	for (size_t meter = METER_FIRST_EVENT; meter < scheme->meter_count; meter++) {
		if (text_equal(scheme->meters[meter].name, name)) {
			struct total part = meter_total(scheme, tallies, meter, weight);

			total_merge(total, &part);
		}
	}
}

void scheme_add_events(const struct scheme *scheme, const struct tally *tallies, double weight,
		       struct map *events, struct arena *arena)
{
	for (size_t meter = METER_FIRST_EVENT; meter < scheme->meter_count; meter++) {
		struct total part = meter_total(scheme, tallies, meter, weight);

		total_merge(event_total_in(events, scheme->meters[meter].name, false, arena),
			    &part);
	}
}
