/* SPDX-License-Identifier: BSD-3-Clause */
/* Joins the analysed hosts into the model of the whole job. */

#include "post/analysis/job/job.h"

#include <math.h>

#include "post/analysis/code/call_sites.h"
#include "post/analysis/code/calls.h"
#include "post/analysis/code/functions.h"
#include "post/analysis/code/regions.h"
#include "post/analysis/code/stacks.h"
#include "post/analysis/common/user_events.h"
#include "post/analysis/common/warnings.h"
#include "post/analysis/job/clocks.h"
#include "post/analysis/job/efficiency.h"
#include "post/analysis/job/job_timeline.h"
#include "post/analysis/job/steps.h"
#include "post/analysis/node/footprint.h"
#include "post/model/reasons.h"

static void list_machines(struct model *model)
{
	const struct job_state *state = model->state;

	model->nodes = NEW(&model->arena, struct model_node *, state->host_count);
	FOR_EACH(host, state->hosts, state->host_count) {
		model->nodes[model->node_count++] = &(*host)->model;
		FOR_EACH(socket, (*host)->sockets, (*host)->socket_count)
			*APPEND(&model->arena, model->sockets, model->socket_count) =
				&socket->model;
	}
}

struct program_time {
	const char *name;
	double cpu_seconds;
};

/* The ranks of an MPI step are one program, whatever their files are called. */
static const char *busiest_program(const struct model *model)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct program_time busiest = { model->state->busiest->model->program };
	struct map programs = { 0 };

	FOR_EACH(item, model->ranks, model->rank_count) {
		const struct model_rank *rank = *item;
		const char *name = rank->detail->uses_mpi ? rank->step->program : rank->program;
		struct program_time *program = MAP_GET(&programs, hash_text(HASH_START, name),
						       struct program_time, &scratch);

		program->name = name;
		program->cpu_seconds += rank->detail->cpu_seconds;
		if (program->cpu_seconds > busiest.cpu_seconds)
			busiest = *program;
	}
	return busiest.name;
}

static const char *command_of(const struct job_state *state, const char *program)
{
	const struct step *busiest = NULL;

	FOR_EACH(step, state->steps, state->step_count)
		if (text_equal((*step)->model->program, program) &&
		    (!busiest || (*step)->cpu_seconds > busiest->cpu_seconds))
			busiest = *step;
	return busiest ? busiest->model->command : program;
}

static void set_identity(struct model *model)
{
	struct job_state *state = model->state;
	struct step *busiest = state->steps[0];
	struct model_job *job = &model->job;
	const char *step = job->identity.step;

	job->identity = state->hosts[0]->identity;
	FOR_EACH(host, state->hosts, state->host_count)
		if ((*host)->identity.restarts > job->identity.restarts)
			job->identity = (*host)->identity;
	job->identity.step = step ?: "";
	job->id = step ? FORMAT(&model->arena, "%s.%s", job->identity.id, step) : job->identity.id;
	FOR_EACH(each, state->steps, state->step_count)
		if ((*each)->cpu_seconds > busiest->cpu_seconds)
			busiest = *each;
	state->busiest = busiest;
	job->busiest_step = busiest->model;
	job->program = busiest_program(model);
	job->command = command_of(state, job->program);
}

/* Sums the steps into the job. Returns the share of the ranks' time that has a record. */
static double add_steps(struct model *model)
{
	struct job_state *state = model->state;
	struct model_job *job = &model->job;
	double seen = 0, due = 0;

	job->complete = true;
	FOR_EACH(item, state->steps, state->step_count) {
		const struct model_step *step = (*item)->model;

		FOR_EACH(window, (*item)->windows.items, (*item)->windows.count)
			spans_add(&state->windows, *window, &model->arena);
		/* A job that was requeued is as complete as its last run. */
		job->complete &= step->complete || step->restarts < job->identity.restarts;
		job->ranks += step->ranks;
		job->ranks_expected = add_capped(job->ranks_expected, step->ranks_expected);
		job->threads = add_capped(job->threads, step->threads);
		seen += step->ranks * step->elapsed_seconds;
		due += step->ranks_expected * step->elapsed_seconds;
	}
	spans_unite(&state->windows);
	job->elapsed_seconds = spans_length(&state->windows);
	job->end_time = job->begin_time + spans_extent(&state->windows).end;
	return due > 0 ? seen / due : (double)job->ranks / job->ranks_expected;
}

static void set_metrics(struct model *model, double coverage)
{
	const struct job_state *state = model->state;
	struct figure elapsed = time_figure(model->job.elapsed_seconds, model->job.simulated);
	struct activity activity = { 0 };
	struct amounts amounts = { 0 };
	struct mix mix = { 0 };

	FOR_EACH(host, state->hosts, state->host_count) {
		amounts_merge(&amounts, &(*host)->amounts);
		model->job.core_seconds +=
			(*host)->model.job_cores * (*host)->model.elapsed_seconds;
	}
	FOR_EACH(step, state->steps, state->step_count) {
		activity_merge(&activity, &(*step)->activity);
		mix_merge(&mix, &(*step)->mix);
	}
	metrics_from_amounts(&model->metrics, &amounts, &elapsed, coverage);
	activity_set_metrics(&activity, &model->metrics, model->job.simulated, coverage);
	mix_set_shares(&mix, &model->metrics);
	mix_set_locality(&mix, &model->metrics);
	model->metrics.of[METRIC_PEAK_MEMORY_BYTES] =
		footprint_of(model->ranks, model->rank_count, coverage);
	calls_finish(model, activity.mpi_rank_seconds);
}

/* A node without a plan has no capabilities, so make one from the reason that its figures give. */
static struct plan_capability capability_of(const struct model_node *node, enum subject subject)
{
	const struct figure *figure = &node->metrics.of[METRIC_FLOPS];

	if (node->plan)
		return node->plan->capabilities[subject];
	return (struct plan_capability){ .source = "",
					 .reason = figure->reason ?: "",
					 .cause = figure->cause ?: "",
					 .evidence = "",
					 .fix = figure->fix ?: "" };
}

static void set_capabilities(struct model *model)
{
	for (int subject = 0; subject < SUBJECT_COUNT; subject++) {
		model->capabilities[subject] = capability_of(model->nodes[0], subject);
		FOR_EACH(node, model->nodes, model->node_count)
			if (capability_of(*node, subject).quality <
			    model->capabilities[subject].quality)
				model->capabilities[subject] = capability_of(*node, subject);
	}
}

/* A socket is an outlier if its bandwidth differs from the median by more than this share. */
#define OUTLYING_SHARE 0.25

struct candidate {
	double score;
	size_t index;
};

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return ORDER(b->score, a->score) ?: ORDER(a->index, b->index);
}

/*
 * Ranks wait only for those of their own step, so look within the step that took the most CPU time.
 */
static void find_slowest(struct model *model, struct arena *scratch)
{
	const struct step *step = model->state->busiest;
	size_t count = step->model->ranks;
	struct candidate *candidates = NEW(scratch, struct candidate, count);

	if (count < 2 || model->job.simulated || step->activity.unrecorded.mpi)
		return;
	for (size_t i = 0; i < count; i++)
		candidates[i] = (struct candidate){
			step->ranks[i]->seconds - step->ranks[i]->mpi_seconds,
			i,
		};
	SORT(candidates, count, compare_candidates);
	FOR_EACH(candidate, candidates, MIN(count, MODEL_SLOWEST_MAX))
		model->slowest[model->slowest_count++] = step->ranks[candidate->index];
}

static void find_outliers(struct model *model, struct arena *scratch)
{
	struct candidate *candidates = NEW(scratch, struct candidate, model->socket_count);
	size_t count = 0;
	double median;

	for (size_t i = 0; i < model->socket_count; i++) {
		const struct figure *rate =
			&model->sockets[i]->metrics.of[METRIC_DRAM_BYTES_PER_SECOND];

		if (figure_known(rate) && model->sockets[i]->job_cores)
			candidates[count++] = (struct candidate){ rate->value, i };
	}
	if (count < 2)
		return;
	SORT(candidates, count, compare_candidates);
	median = (candidates[count / 2].score + candidates[(count - 1) / 2].score) / 2;
	model->median_socket_bytes_per_second = median;
	FOR_EACH(candidate, candidates, count)
		candidate->score = fabs(candidate->score - median);
	SORT(candidates, count, compare_candidates);
	/* Unless most sockets are near the median, it is the rule for none, and none an exception.
	 */
	if (candidates[(count - 1) / 2].score > OUTLYING_SHARE * median)
		return;
	FOR_EACH(candidate, candidates, MIN(count, MODEL_OUTLIERS_MAX))
		if (candidate->score > OUTLYING_SHARE * median)
			model->outliers[model->outlier_count++] = model->sockets[candidate->index];
}

static void find_slowest_and_outliers(struct model *model)
{
	AUTO_ARENA struct arena scratch = { 0 };

	find_slowest(model, &scratch);
	find_outliers(model, &scratch);
}

static void warn_of_gaps(struct model *model)
{
	FOR_EACH(item, model->sockets, model->socket_count) {
		const struct model_socket *socket = *item;
		const struct figure *bytes = &socket->metrics.of[METRIC_DRAM_BYTES];

		if (!figure_known(&socket->node->metrics.of[METRIC_SOCKET_DRAM_BYTES]) ||
		    (figure_known(bytes) && bytes->coverage > 0.99))
			continue;
		warnings_add(&model->state->warnings, &model->arena, "partial_coverage",
			     "Only %s of the traffic of socket %u of %s was counted. %s",
			     quantity(bytes->coverage, UNIT_SHARE).text, socket->id,
			     socket->node->host, bytes->cause ?: "");
	}
}

static void warn_of_requeue(struct model *model)
{
	if (model->steps[0].restarts < model->job.identity.restarts)
		warnings_add(
			&model->state->warnings, &model->arena, "requeued",
			"The job was requeued %s. The figures cover all its runs, and not the time between them.",
			quantity_of(model->job.identity.restarts, "time").text);
}

static void warn_of_suspension(struct model *model)
{
	double seconds = 0;

	FOR_EACH(host, model->state->hosts, model->state->host_count)
		seconds = MAX(seconds, (*host)->suspended_seconds);
	if (seconds > 0)
		warnings_add(
			&model->state->warnings, &model->arena, "suspended",
			"The job was stopped for %s. Its times and rates leave that out, but a single call or region may still hold some of it.",
			quantity(seconds, UNIT_SECONDS).text);
}

/* Totals the user's events for the job, and gives each socket its own. */
static void set_user_events(struct model *model, double coverage)
{
	const struct job_state *state = model->state;
	struct map events = { 0 };

	FOR_EACH(host, state->hosts, state->host_count)
		event_totals_merge(&events, &(*host)->events, &model->arena);
	model->events = NEW(&model->arena, struct model_event, events.count);
	MAP_FOR_EACH(const struct event_total, event, &events) {
		struct figure count = total_figure(&event->total);

		figure_cover(&count, coverage, why(WHY_MISSING_RANKS));
		model->events[model->event_count++] =
			(struct model_event){ event->name, event->of_sockets, count };
	}
	FOR_EACH(host, state->hosts, state->host_count)
		FOR_EACH(socket, (*host)->sockets, (*host)->socket_count)
			socket->model.events = events_figures(model, &socket->events, true);
}

void job_analyse(struct model *model)
{
	struct job_state *state = model->state;
	double coverage;

	model->job.simulated = state->hosts[0]->simulated;
	model->job.nodes = (uint32_t)state->host_count;
	list_machines(model);
	steps_gather(model);
	model->job.begin_time = clocks_align(model);
	steps_analyse(model);
	set_identity(model);
	coverage = add_steps(model);
	set_metrics(model, coverage);
	set_user_events(model, coverage);
	set_capabilities(model);
	timeline_finish_job(model);
	regions_sum(model);
	find_slowest_and_outliers(model);
	warn_of_gaps(model);
	warn_of_requeue(model);
	warn_of_suspension(model);
	FOR_EACH(host, state->hosts, state->host_count)
		warnings_join(&state->warnings, &(*host)->warnings, &model->arena);
}

void job_finish(struct model *model, bool with_code)
{
	if (with_code) {
		struct symbols *symbols = symbols_open(model->state->kept_builds, &model->arena);
		const char *const *warnings;
		size_t count;

		regions_finish(model, symbols);
		call_sites_finish(model, symbols);
		functions_finish(model, symbols);
		stacks_finish(model, symbols);
		count = symbols_warnings(symbols, &warnings);
		FOR_EACH(warning, warnings, count)
			warnings_add(&model->state->warnings, &model->arena, "unnamed_code", "%s",
				     *warning);
		symbols_close(symbols);
	}
	warnings_publish(model, &model->state->warnings);
}

void model_free(struct model *model)
{
	if (!model)
		return;
	model_free(model->state->simulated_run);
	profile_sums_free(&model->state->entries);
	FOR_EACH(arena, model->state->arenas, model->state->arena_count)
		arena_free(arena);
	arena_free(&model->arena);
	free(model);
}
