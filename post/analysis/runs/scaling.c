/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/runs/scaling.h"

#include "post/analysis/runs/differences.h"
#include "post/util/map.h"
#include "preload/common/base/text.h"

/* Counts of the same work differ a little with the size, as halos do. */
#define OTHER_WORK_FACTOR 1.5

static struct scaled_run describe(struct model *model)
{
	const struct model_job *job = &model->job;
	double cores = fmax(round(job->thread_slots), 1);

	return (struct scaled_run){ .model = model,
				    .repeats = 1,
				    .seconds = job->elapsed_seconds,
				    .cores = cores,
				    .threads_per_rank = fmax(round(cores / MAX(job->ranks, 1)), 1),
				    .core_hours = cores * job->elapsed_seconds / 3600 };
}

static int order_of_shapes(const struct scaled_run *a, const struct scaled_run *b)
{
	const struct model_job *of_a = &a->model->job, *of_b = &b->model->job;

	return ORDER(a->cores, b->cores) ?: ORDER(of_b->ranks, of_a->ranks)
		?: ORDER(of_a->nodes, of_b->nodes);
}

static int order_of_launches(const struct scaled_run *a, const struct scaled_run *b)
{
	const struct model_job *of_a = &a->model->job, *of_b = &b->model->job;

	return order_of_shapes(a, b) ?: strcmp(of_a->program, of_b->program)
		?: strcmp(of_a->busiest_step->build_id, of_b->busiest_step->build_id)
		?: ORDER(of_a->busiest_step->arguments_hash, of_b->busiest_step->arguments_hash)
		?: ORDER(of_b->complete, of_a->complete);
}

static int by_size(const void *left, const void *right)
{
	const struct scaled_run *a = left, *b = right;

	return order_of_launches(a, b) ?: ORDER(a->seconds, b->seconds);
}

static void join_repeats(struct scaling *scaling)
{
	struct scaled_run *runs = scaling->runs;
	size_t kept = 0;

	SORT(runs, scaling->run_count, by_size);
	for (size_t first = 0, end = 0; first < scaling->run_count; first = end) {
		while (end < scaling->run_count && order_of_launches(&runs[first], &runs[end]) == 0)
			end++;
		runs[kept] = runs[(first + end - 1) / 2];
		runs[kept++].repeats = end - first;
	}
	scaling->run_count = kept;
}

static bool is_finished(const struct scaled_run *run)
{
	return run->model->job.complete && run->seconds > 0;
}

static bool is_fastest_of_its_size(const struct scaling *scaling, const struct scaled_run *run)
{
	FOR_EACH(other, scaling->runs, scaling->run_count)
		if (other->cores == run->cores && is_finished(other) &&
		    other->seconds < run->seconds)
			return false;
	return is_finished(run);
}

static double useful_seconds(const struct scaled_run *run)
{
	return run->seconds * run->cores *
	       figure_value(&run->model->metrics.of[METRIC_PARALLEL_EFFICIENCY]);
}

static void hold_against_base(const struct scaling *scaling, struct scaled_run *run)
{
	const struct scaled_run *base = scaling->base;
	double size = run->cores / base->cores;

	run->efficiency =
		is_finished(run) ? scaling_ideal_seconds(scaling, run, base->seconds) / run->seconds
				 : NAN;
	run->speedup = run->efficiency * size;
	run->computation_scalability =
		is_finished(run)
			? useful_seconds(base) / useful_seconds(run) * (scaling->is_weak ? size : 1)
			: NAN;
}

/* FLOPs are the one sign of the work that does not depend on what we saw of the input. */
static void note_other_flops(struct notes *notes, const struct scaling *scaling,
			     const struct scaled_run *run, const struct named_pair *pair)
{
	const struct figure *a = &pair->a->metrics.of[METRIC_FLOPS];
	const struct figure *b = &pair->b->metrics.of[METRIC_FLOPS];
	double due = scaling->is_weak ? run->cores / scaling->base->cores : 1;
	double factor = figure_value(b) / figure_value(a) / due;

	if (is_finished(run) && a->coverage >= LEAST_COVERAGE && b->coverage >= LEAST_COVERAGE &&
	    !figure_is_vague(a) && !figure_is_vague(b) && a->value > 0 &&
	    (factor > OTHER_WORK_FACTOR || factor < 1 / OTHER_WORK_FACTOR))
		notes_add(notes, "work", "The runs differ in their work: %s in %s, %s in %s. %s",
			  quantity(a->value, UNIT_FLOPS).text, pair->name_of_a,
			  quantity(b->value, UNIT_FLOPS).text, pair->name_of_b,
			  scaling->is_weak ? "--weak takes it to grow with the cores."
					   : "If the problem grows with the cores, add --weak.");
}

static bool has_note(const struct notes *notes, size_t count, const char *code)
{
	FOR_EACH(note, notes->items, count)
		if (text_equal(note->code, code))
			return true;
	return false;
}

/* In weak scaling the inputs are meant to differ. Each kind of difference is told once. */
static void note_differences(struct notes *notes, const struct scaling *scaling,
			     const struct scaled_run *run)
{
	struct named_pair pair = { scaling->base->model, run->model,
				   FORMAT(notes->arena, "job %s", scaling->base->model->job.id),
				   FORMAT(notes->arena, "job %s", run->model->job.id) };
	struct notes found = { .arena = notes->arena };
	size_t before = notes->count;

	note_other_program(&found, &pair);
	note_other_build(&found, &pair);
	note_other_machine(&found, &pair);
	if (!scaling->is_weak)
		note_other_input(&found, &pair);
	note_other_flops(&found, scaling, run, &pair);
	FOR_EACH(note, found.items, found.count)
		if (!has_note(notes, before, note->code))
			notes_add(notes, note->code, "%s", note->message);
	if (!is_finished(run))
		notes_add(notes, "incomplete", "Job %s did not finish, and so has no speed-up.",
			  run->model->job.id);
	if (run->model->step_count > 1)
		notes_add(notes, "steps",
			  "Job %s has %zu steps, whose ranks are added up. Name one, as in %s.%s.",
			  run->model->job.id, run->model->step_count, run->model->job.id,
			  run->model->job.busiest_step->id);
}

static bool has_two_shapes(const struct scaling *scaling)
{
	FOR_EACH(run, scaling->runs, scaling->base ? scaling->run_count : 0)
		if (is_finished(run) && order_of_shapes(run, scaling->base) != 0)
			return true;
	return false;
}

bool scaling_arrange(struct scaling *scaling, struct model *const *models, size_t count,
		     const struct roof_request *roofs, struct arena *arena)
{
	struct notes notes = { .arena = arena };

	FOR_EACH(model, models, count) {
		if ((*model)->job.simulated)
			notes_add(&notes, "simulated_only",
				  "Job %s is left out: a simulated run has no time of its own.",
				  (*model)->job.id);
		else
			*APPEND(arena, scaling->runs, scaling->run_count) = describe(*model);
	}
	join_repeats(scaling);
	FOR_EACH(run, scaling->runs, scaling->run_count) {
		if (!is_fastest_of_its_size(scaling, run))
			continue;
		scaling->base = scaling->base ?: run;
		scaling->largest = run;
	}
	if (!has_two_shapes(scaling))
		return false;
	scaling->advised = scaling->base;
	FOR_EACH(run, scaling->runs, scaling->run_count) {
		run->roofs = roofs_find(run->model, roofs);
		hold_against_base(scaling, run);
		if (run->efficiency >= scaling->least_efficiency &&
		    run->speedup > MAX(scaling->advised->speedup, 1))
			scaling->advised = run;
	}
	FOR_EACH(model, models, count) {
		struct scaled_run run = describe(*model);

		if (!(*model)->job.simulated)
			note_differences(&notes, scaling, &run);
	}
	scaling->warnings = notes.items;
	scaling->warning_count = notes.count;
	return true;
}
