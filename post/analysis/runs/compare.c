/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/runs/compare.h"

#include "post/analysis/runs/differences.h"
#include "post/analysis/runs/noise.h"
#include "post/analysis/runs/places.h"
#include "post/util/map.h"
#include "preload/common/base/text.h"

/* So many of each run's costliest regions, functions and loops are compared. */
#define PLACES_MAX 200
/* A cheaper loop is sampled in one run and not in the next. */
#define LOOP_SHARE_MIN 0.01

/*
 * The chance of a false alarm: in each figure of the job, and in all places of a scope together.
 * Those share it by their time (a weighted Bonferroni correction), so that a hundred small
 * functions do not blunt the test of a large one.
 */
static const double false_alarms[CHANGE_SCOPE_COUNT] = {
	[CHANGE_OF_JOB] = 0.05,
	[CHANGE_OF_REGION] = 0.005,
	[CHANGE_OF_FUNCTION] = 0.035,
	[CHANGE_OF_LOOP] = 0.005,
};

/* Sampled times come in steps of up to this, so runs that agree exactly do so by chance. */
#define SAMPLE_SECONDS 0.02
/* A smaller change in a place, as a share of the time of all, is of no interest. */
#define PLACE_CHANGE_MIN 0.005
/* A finding that keeps less than this part of its gain is gone. */
#define GAIN_LEFT_MIN 0.25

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

int metric_worsens_by(enum metric metric)
{
	return traits[metric].worse;
}

struct side side_of(const struct report *runs, size_t count)
{
	struct side side = { runs, count, runs };

	FOR_EACH(run, runs, count) {
		double seconds = run->model->job.elapsed_seconds;
		size_t shorter = 0;

		FOR_EACH(other, runs, count)
			shorter += (ORDER(other->model->job.elapsed_seconds, seconds)
					    ?: ORDER(other, run)) < 0;
		if (shorter == (count - 1) / 2)
			side.typical = run;
	}
	return side;
}

/* The work in hand. Arrays have one item for each run: A's, and then B's. */
struct comparing {
	struct comparison *comparison;
	struct arena *arena;
	const struct model **models;
	size_t count;
	struct figure *figures;
};

/* The mean has the weakest origin and the least coverage of the runs, and is missing if one is. */
static struct figure mean_of(const struct figure *figures, size_t count, struct scatter *scatter)
{
	struct figure weakest = figures[0];
	double coverage = 1;

	FOR_EACH(figure, figures, count) {
		if (!figure_known(figure))
			return *figure;
		if (figure->quality < weakest.quality)
			weakest = *figure;
		coverage = fmin(coverage, figure->coverage);
		scatter_add(scatter, figure->value);
	}
	weakest.coverage = coverage;
	return count == 1 ? weakest : figure_with_value(&weakest, scatter->mean);
}

/* Completes the change from the figures of all runs. */
static struct change *add_change(struct comparing *work, struct change change, double probability,
				 double least_deviation)
{
	struct comparison *comparison = work->comparison;
	struct change *added = APPEND(work->arena, comparison->changes, comparison->change_count);
	struct scatter a = {}, b = {};

	change.a = mean_of(work->figures, comparison->a.count, &a);
	change.b = mean_of(work->figures + comparison->a.count, comparison->b.count, &b);
	change.relative = change.noise = NAN;
	if (figure_known(&change.a) && figure_known(&change.b)) {
		change.relative = a.mean == b.mean ? 0 : (b.mean - a.mean) / a.mean;
		change.noise = noise_of_difference(a, b, least_deviation, probability);
	}
	*added = change;
	return added;
}

static struct change change_in(enum metric metric)
{
	const struct metric_info *info = &metric_table[metric];

	return (struct change){ .name = info->name,
				.label = info->label,
				.unit = info->unit,
				.worse = traits[metric].worse,
				.headline = traits[metric].headline };
}

static struct figure time_of(const struct model *model, double seconds)
{
	if (model->job.simulated || isnan(seconds))
		return figure_missing("simulated_only", "A simulated run has no time of its own.",
				      "Run the job with 'dramtally run' too.");
	return figure_measured(seconds, "clock");
}

static void compare_jobs(struct comparing *work)
{
	for (size_t run = 0; run < work->count; run++)
		work->figures[run] =
			time_of(work->models[run], work->models[run]->job.elapsed_seconds);
	add_change(work,
		   (struct change){ CHANGE_OF_JOB, NULL, "elapsed_seconds", "Elapsed time",
				    UNIT_SECONDS, 1, true },
		   false_alarms[CHANGE_OF_JOB], 0);
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		if (!(metric_table[metric].levels & LEVEL_JOB))
			continue;
		for (size_t run = 0; run < work->count; run++)
			work->figures[run] = work->models[run]->metrics.of[metric];
		add_change(work, change_in(metric), false_alarms[CHANGE_OF_JOB], 0);
	}
}

/* The place in the first run of this run's side that has it; or NULL. */
static const struct sighting *seen_on_side(const struct comparing *work,
					   const struct matched_place *place, size_t run)
{
	size_t first_of_b = work->comparison->a.count;

	for (size_t i = run < first_of_b ? 0 : first_of_b;
	     i < (run < first_of_b ? first_of_b : work->count); i++)
		if (place->in_run[i])
			return place->in_run[i];
	return NULL;
}

/* Its time, or with a metric that figure. A place that only some repeats have took no time in the
 * rest. */
static struct figure figure_of_place(const struct comparing *work,
				     const struct matched_place *place, size_t run,
				     const enum metric *metric)
{
	const struct sighting *sighting = place->in_run[run];

	if (sighting && metric)
		return sighting->metrics->of[*metric];
	if (sighting || (!metric && seen_on_side(work, place, run)))
		return time_of(work->models[run], sighting ? sighting->seconds : 0);
	return figure_missing("absent", "This run has none of that name.", NULL);
}

static double mean_seconds(const struct comparing *work, const struct matched_place *place)
{
	double sum = 0;

	for (size_t run = 0; run < work->count; run++)
		if (place->in_run[run] && !isnan(place->in_run[run]->seconds))
			sum += place->in_run[run]->seconds;
	return sum / (double)work->count;
}

static void compare_place(struct comparing *work, enum change_scope scope,
			  const struct matched_place *place, double all_seconds)
{
	static const enum metric metrics[] = { METRIC_DRAM_BYTES, METRIC_FLOPS,
					       METRIC_ARITHMETIC_INTENSITY };
	const struct sighting *a = seen_on_side(work, place, 0);
	const struct sighting *b = seen_on_side(work, place, work->count - 1);
	const char *name = (a ?: place->latest)->name;
	const char *moved_to = b && !text_equal(name, b->name) ? b->name : NULL;
	double probability = false_alarms[scope] *
			     (all_seconds > 0 ? mean_seconds(work, place) / all_seconds : 1);
	struct change *time;

	for (size_t run = 0; run < work->count; run++)
		work->figures[run] = figure_of_place(work, place, run, NULL);
	time = add_change(
		work,
		(struct change){ scope, name, "seconds", "Time", UNIT_SECONDS, 1, true, moved_to },
		probability, scope == CHANGE_OF_REGION ? 0 : SAMPLE_SECONDS / 2);
	if (time->noise < PLACE_CHANGE_MIN * all_seconds)
		time->noise = PLACE_CHANGE_MIN * all_seconds;
	FOR_EACH(metric, metrics, place->latest->metrics ? ARRAY_SIZE(metrics) : 0) {
		struct change change = change_in(*metric);

		change.scope = scope;
		change.place = name;
		change.moved_to = moved_to;
		for (size_t run = 0; run < work->count; run++)
			work->figures[run] = figure_of_place(work, place, run, metric);
		add_change(work, change, probability, 0);
	}
}

static void compare_places(struct comparing *work, enum change_scope scope)
{
	struct matched_places places = places_match(work->models, work->count, scope, work->arena);
	double all_seconds = 0;

	FOR_EACH(place, places.items, places.count)
		all_seconds += mean_seconds(work, *place);
	FOR_EACH(place, places.items, places.count)
		if ((*place)->rank < PLACES_MAX &&
		    (scope != CHANGE_OF_LOOP ||
		     mean_seconds(work, *place) >= LOOP_SHARE_MIN * all_seconds))
			compare_place(work, scope, *place, all_seconds);
}

/* One change mends all routines that have these, so the routine that is named may be another. */
static bool is_same_finding(const struct finding *a, const struct finding *b)
{
	return a->kind == b->kind &&
	       (a->kind == FINDING_UNOPTIMISED_BUILD || a->kind == FINDING_OVERSUBSCRIBED ||
		text_equal(a->place.function ?: "", b->place.function ?: ""));
}

static const struct finding *same_finding_in(const struct report *report,
					     const struct finding *finding)
{
	FOR_EACH(other, report->findings.items, report->findings.count)
		if (other->gain > 0 && is_same_finding(finding, other))
			return other;
	return NULL;
}

/* Gains overlap. Each is taken to save its share of the time that the others leave. */
static void follow_findings(struct comparison *comparison, struct arena *arena)
{
	const struct report *a = comparison->a.typical, *b = comparison->b.typical;
	double length_of_b = 1 + comparison->changes->relative, left = 1;

	comparison->measured_gain = 1 - length_of_b;
	comparison->forecast_gain = NAN;
	if (isnan(length_of_b) || !a->model->profile != !b->model->profile)
		return;
	FOR_EACH(finding, a->findings.items, a->findings.count) {
		const struct finding *later = same_finding_in(b, finding);

		if (finding->gain == 0)
			continue;
		if (later && later->gain * length_of_b < GAIN_LEFT_MIN * finding->gain)
			later = NULL;
		*APPEND(arena, comparison->fates, comparison->fate_count) =
			(struct fate){ finding, later };
		if (!later)
			comparison->forecast_gain = 1 - (left *= 1 - finding->gain);
	}
	FOR_EACH(finding, b->findings.items, b->findings.count)
		if (finding->gain > 0 && !same_finding_in(a, finding))
			*APPEND(arena, comparison->fates, comparison->fate_count) =
				(struct fate){ NULL, finding };
}

static void note_strangers(struct notes *notes, const struct side *side, const char *letter)
{
	FOR_EACH(run, side->runs, side->count) {
		struct named_pair pair = { side->typical->model, run->model,
					   FORMAT(notes->arena, "%s's job %s", letter,
						  side->typical->model->job.id),
					   FORMAT(notes->arena, "its job %s", run->model->job.id) };

		note_other_size(notes, &pair);
		note_other_machine(notes, &pair);
		note_other_program(notes, &pair);
		note_other_build(notes, &pair);
		note_other_input(notes, &pair);
	}
}

static void note_differences(struct comparison *comparison, struct arena *arena)
{
	struct named_pair pair = { comparison->a.typical->model, comparison->b.typical->model, "A",
				   "B" };
	struct notes notes = { .arena = arena };

	note_other_size(&notes, &pair);
	note_other_machine(&notes, &pair);
	note_other_quality(&notes, &pair);
	note_other_input(&notes, &pair);
	note_strangers(&notes, &comparison->a, "A");
	note_strangers(&notes, &comparison->b, "B");
	comparison->notes = notes.items;
	comparison->note_count = notes.count;
}

struct comparison comparison_of(struct side a, struct side b, struct arena *arena)
{
	struct comparison comparison = { a, b };
	struct comparing work = { &comparison, arena };

	FOR_EACH(run, a.runs, a.count)
		*APPEND(arena, work.models, work.count) = run->model;
	FOR_EACH(run, b.runs, b.count)
		*APPEND(arena, work.models, work.count) = run->model;
	work.figures = NEW(arena, struct figure, work.count);
	compare_jobs(&work);
	for (enum change_scope scope = CHANGE_OF_REGION; scope < CHANGE_SCOPE_COUNT; scope++)
		compare_places(&work, scope);
	follow_findings(&comparison, arena);
	note_differences(&comparison, arena);
	return comparison;
}
