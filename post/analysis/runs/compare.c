/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/runs/compare.h"

#include <math.h>

#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

#define ELAPSED "elapsed_seconds"
/*
 * How many of each run's costliest regions and functions are compared. A cheaper one is compared
 * only if it is among the other run's costliest.
 */
#define PLACES_MAX 200
/* A partial figure is too low by as much as it lacks, which would pass for an improvement. */
#define LEAST_COVERAGE 0.99

static const struct {
	int worse;
	bool headline;
} traits[METRIC_COUNT] = {
	[METRIC_DRAM_BYTES] = { 1, true },
	[METRIC_DRAM_READ_BYTES] = { 1, true },
	[METRIC_DRAM_WRITE_BYTES] = { 1, true },
	[METRIC_DRAM_BYTES_PER_SECOND] = { -1, true },
	[METRIC_FLOPS] = { 1, true },
	[METRIC_FLOPS_PER_SECOND] = { -1, true },
	[METRIC_ARITHMETIC_INTENSITY] = { -1, true },
	[METRIC_VECTOR_SHARE] = { -1 },
	[METRIC_CYCLES] = { 1 },
	[METRIC_INSTRUCTIONS] = { 1 },
	[METRIC_CPU_SECONDS] = { 1 },
	[METRIC_ENERGY_JOULES] = { 1, true },
	[METRIC_MPI_SECONDS] = { 1 },
	[METRIC_MPI_SHARE] = { 1, true },
	[METRIC_LOAD_BALANCE] = { -1, true },
	[METRIC_COMMUNICATION_EFFICIENCY] = { -1, true },
	[METRIC_PARALLEL_EFFICIENCY] = { -1, true },
	[METRIC_OPENMP_SERIAL_SHARE] = { 1 },
	[METRIC_OPENMP_IMBALANCE] = { 1 },
	[METRIC_PEAK_MEMORY_BYTES] = { 1, true },
};

static void add_change(struct comparison *comparison, struct change change, struct arena *arena)
{
	double a = change.a.value, b = change.b.value;

	if (!figure_known(&change.a) || !figure_known(&change.b))
		change.relative = NAN;
	else
		change.relative = a == b ? 0 : (b - a) / a;
	*APPEND(arena, comparison->changes, comparison->change_count) = change;
}

static struct change change_in(enum metric metric, const struct figure *a, const struct figure *b)
{
	const struct metric_info *info = &metric_table[metric];

	return (struct change){ .name = info->name,
				.label = info->label,
				.unit = info->unit,
				.worse = traits[metric].worse,
				.headline = traits[metric].headline,
				.a = *a,
				.b = *b };
}

static struct figure time_of(const struct model *model, double seconds)
{
	if (model->job.simulated || isnan(seconds))
		return figure_missing("simulated_only", "A simulated run has no time of its own.",
				      "Run the job with 'dramtally run' too.");
	return figure_measured(seconds, "clock");
}

static void compare_jobs(struct comparison *comparison, struct arena *arena)
{
	const struct model *a = comparison->a, *b = comparison->b;

	add_change(comparison,
		   (struct change){ CHANGE_OF_JOB, NULL, ELAPSED, "Elapsed time", UNIT_SECONDS, 1,
				    true, time_of(a, a->job.elapsed_seconds),
				    time_of(b, b->job.elapsed_seconds) },
		   arena);
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		if (metric_table[metric].levels & LEVEL_JOB)
			add_change(
				comparison,
				change_in(metric, &a->metrics.of[metric], &b->metrics.of[metric]),
				arena);
	}
}

/* A region or a function; it has no metrics in a run that lacks it. */
struct compared_place {
	const char *name;
	double seconds;
	const struct metrics *metrics;
};

static struct compared_place place_at(const struct model *model, enum change_scope scope,
				      size_t index)
{
	if (scope == CHANGE_OF_REGION && index < model->region_count)
		return (struct compared_place){ model->regions[index].name,
						model->regions[index].seconds,
						&model->regions[index].metrics };
	if (scope == CHANGE_OF_FUNCTION && index < model->function_count)
		return (struct compared_place){ model->functions[index].name,
						model->functions[index].seconds,
						&model->functions[index].metrics };
	return (struct compared_place){};
}

/* Returns an index past the last if the model has none of that name. */
static size_t find_place(const struct model *model, enum change_scope scope, const char *name)
{
	size_t index = 0;

	for (const char *other; (other = place_at(model, scope, index).name); index++) {
		if (text_equal(other, name))
			break;
	}
	return index;
}

static void compare_place(struct comparison *comparison, enum change_scope scope,
			  struct compared_place a, struct compared_place b, struct arena *arena)
{
	static const enum metric metrics[] = { METRIC_DRAM_BYTES, METRIC_FLOPS,
					       METRIC_ARITHMETIC_INTENSITY };
	struct figure absent = figure_missing("absent", "This run has none of that name.", NULL);
	const char *name = a.name ?: b.name;

	add_change(comparison,
		   (struct change){ scope, name, "seconds", "Time", UNIT_SECONDS, 1, true,
				    a.metrics ? time_of(comparison->a, a.seconds) : absent,
				    b.metrics ? time_of(comparison->b, b.seconds) : absent },
		   arena);
	FOR_EACH(metric, metrics, ARRAY_SIZE(metrics)) {
		struct change change =
			change_in(*metric, a.metrics ? &a.metrics->of[*metric] : &absent,
				  b.metrics ? &b.metrics->of[*metric] : &absent);

		change.scope = scope;
		change.place = name;
		add_change(comparison, change, arena);
	}
}

/* Takes from the two runs in turn, so that the costliest of either come first. */
static void compare_places(struct comparison *comparison, enum change_scope scope,
			   struct arena *arena)
{
	const struct model *a = comparison->a, *b = comparison->b;

	for (size_t i = 0; i < PLACES_MAX; i++) {
		struct compared_place of_a = place_at(a, scope, i), of_b = place_at(b, scope, i);
		size_t in_b = of_a.name ? find_place(b, scope, of_a.name) : 0;
		size_t in_a = of_b.name ? find_place(a, scope, of_b.name) : 0;

		if (of_a.name && (in_b >= i || !place_at(b, scope, in_b).name))
			compare_place(comparison, scope, of_a, place_at(b, scope, in_b), arena);
		if (of_b.name && (in_a > i || !place_at(a, scope, in_a).name))
			compare_place(comparison, scope, place_at(a, scope, in_a), of_b, arena);
	}
}

static void note_if_different(struct comparison *comparison, const char *code, const char *what,
			      const char *a, const char *b, struct arena *arena)
{
	if (*a && *b && !text_equal(a, b))
		*APPEND(arena, comparison->notes, comparison->note_count) = (struct model_warning){
			code, FORMAT(arena, "The runs differ in %s: %s in A, %s in B.", what, a, b)
		};
}

static const char *quality_of(const struct model *model, enum metric metric, struct arena *arena)
{
	const struct figure *figure = &model->metrics.of[metric];

	if (!figure_known(figure) || figure->coverage >= LEAST_COVERAGE)
		return quality_name(figure->quality);
	return FORMAT(arena, "%s for %s of the run", quality_name(figure->quality),
		      quantity(figure->coverage, UNIT_SHARE).text);
}

static void note_differences(struct comparison *comparison, struct arena *arena)
{
	const struct model *a = comparison->a, *b = comparison->b;

#define NOTE_COUNT(member)                                                                        \
	note_if_different(comparison, #member, #member, quantity(a->job.member, UNIT_COUNT).text, \
			  quantity(b->job.member, UNIT_COUNT).text, arena)
	NOTE_COUNT(ranks);
	NOTE_COUNT(threads);
	NOTE_COUNT(nodes);
#undef NOTE_COUNT
	note_if_different(comparison, "machine", "their processor", a->nodes[0]->processor,
			  b->nodes[0]->processor, arena);
	note_if_different(comparison, "state", "their state",
			  a->job.complete ? "completed" : "incomplete",
			  b->job.complete ? "completed" : "incomplete", arena);
	note_if_different(comparison, "quality", "the quality of their bytes",
			  quality_of(a, METRIC_DRAM_BYTES, arena),
			  quality_of(b, METRIC_DRAM_BYTES, arena), arena);
	note_if_different(comparison, "quality", "the quality of their FLOPs",
			  quality_of(a, METRIC_FLOPS, arena), quality_of(b, METRIC_FLOPS, arena),
			  arena);
	if (a->simulation && b->simulation)
		note_if_different(comparison, "machine", "their simulated cache",
				  quantity((double)a->simulation->cache_bytes, UNIT_BYTES).text,
				  quantity((double)b->simulation->cache_bytes, UNIT_BYTES).text,
				  arena);
}

struct comparison comparison_of(const struct model *a, const struct model *b, struct arena *arena)
{
	struct comparison comparison = { a, b };

	compare_jobs(&comparison, arena);
	compare_places(&comparison, CHANGE_OF_REGION, arena);
	compare_places(&comparison, CHANGE_OF_FUNCTION, arena);
	note_differences(&comparison, arena);
	return comparison;
}

const char *const *comparison_gate_names(struct arena *arena)
{
	const char **names = NEW(arena, const char *, METRIC_COUNT + 2);
	size_t count = 0;

	names[count++] = ELAPSED;
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		if (traits[metric].worse)
			names[count++] = metric_table[metric].name;
	}
	return names;
}

/* Measured and scaled counts can be compared: multiplexing only makes a count less exact. */
static enum quality kind_of(const struct figure *figure)
{
	return MIN(figure->quality, QUALITY_SCALED);
}

/* Why the change would mislead, or NULL. */
static const char *doubt_about(const struct comparison *comparison, const struct change *change,
			       struct arena *arena)
{
	if (!comparison->a->job.complete || !comparison->b->job.complete)
		return FORMAT(arena, "run %s is incomplete",
			      comparison->b->job.complete ? "A" : "B");
	if (kind_of(&change->a) != kind_of(&change->b))
		return FORMAT(arena, "it is %s in A and %s in B", quality_name(change->a.quality),
			      quality_name(change->b.quality));
	if (!figure_known(&change->a))
		return "it is unavailable in both runs";
	if (MIN(change->a.coverage, change->b.coverage) < LEAST_COVERAGE)
		return "it covers only a part of a run";
	return NULL;
}

static const char *movement(const struct change *change, struct arena *arena)
{
	if (change->relative == 0)
		return "did not change";
	if (isinf(change->relative))
		return "rose from 0";
	return FORMAT(arena, "%s by %s", change->relative < 0 ? "fell" : "rose",
		      quantity_round(fabs(change->relative), UNIT_SHARE).text);
}

static void judge(const struct comparison *comparison, struct gate *gate, struct arena *arena)
{
	const struct change *change = comparison->changes;
	const char *doubt;

	while (!text_equal(change->name, gate->name))
		change++;
	doubt = doubt_about(comparison, change, arena);
	if (doubt) {
		gate->outcome = gate->optional ? GATE_SKIPPED : GATE_UNDECIDED;
		gate->message = FORMAT(arena, "%s cannot be judged: %s.", gate->name, doubt);
		return;
	}
	/* The allowance is for rounding: 10% more is not above 10%. */
	gate->outcome =
		change->relative * change->worse > gate->most + 1e-12 ? GATE_FAILED : GATE_PASSED;
	gate->message = FORMAT(arena, "%s %s; it may %s by %s.", gate->name,
			       movement(change, arena), change->worse > 0 ? "rise" : "fall",
			       quantity_round(gate->most, UNIT_SHARE).text);
}

void comparison_judge(struct comparison *comparison, struct gate *gates, size_t count,
		      struct arena *arena)
{
	size_t skipped = 0;

	comparison->gates = gates;
	comparison->gate_count = count;
	FOR_EACH(gate, gates, count) {
		judge(comparison, gate, arena);
		skipped += gate->outcome == GATE_SKIPPED;
		comparison->failed |=
			gate->outcome == GATE_FAILED || gate->outcome == GATE_UNDECIDED;
	}
	comparison->failed |= count && skipped == count;
}
