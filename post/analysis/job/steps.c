/* SPDX-License-Identifier: BSD-3-Clause */
/* Joins each step's nodes, lists its ranks, and finds those that are missing or unfinished. */

#include "post/analysis/job/steps.h"

#include "post/analysis/common/warnings.h"
#include "post/analysis/job/efficiency.h"
#include "post/analysis/job/rank_metrics.h"
#include "post/analysis/node/footprint.h"
#include "post/analysis/node/ranks.h"
#include "preload/common/base/text.h"

static int compare_by_name(const void *left, const void *right)
{
	const struct node_step *a = (*(struct step *const *)left)->node_steps[0];
	const struct node_step *b = (*(struct step *const *)right)->node_steps[0];

	return ORDER(a->restarts, b->restarts) ?: strverscmp(a->id, b->id);
}

void steps_gather(struct model *model)
{
	struct job_state *state = model->state;
	struct map steps = { 0 };

	FOR_EACH(host, state->hosts, state->host_count) {
		FOR_EACH(node_step, (*host)->node_steps, (*host)->node_step_count) {
			struct step *step = MAP_GET(
				&steps, hash_text(HASH_START + node_step->restarts, node_step->id),
				struct step, &model->arena);

			if (!step->node_step_count)
				*APPEND(&model->arena, state->steps, state->step_count) = step;
			*APPEND(&model->arena, step->node_steps, step->node_step_count) = node_step;
			node_step->step = step;
		}
	}
	SORT(state->steps, state->step_count, compare_by_name);
}

/* The largest world first, and processes that are no ranks last. */
static int compare_ranks(const void *left, const void *right)
{
	const struct model_rank *a = *(struct model_rank *const *)left;
	const struct model_rank *b = *(struct model_rank *const *)right;
	int order = ORDER(b->detail->uses_mpi, a->detail->uses_mpi);

	order = order ?: ORDER(b->detail->world, a->detail->world);
	order = order ?: ORDER(a->rank, b->rank);
	order = order ?: strverscmp(a->node->host, b->node->host);
	order = order ?: ORDER(a->detail->window.begin, b->detail->window.begin);
	return order ?: ORDER(a->pid, b->pid);
}

/* A process without MPI counts as a rank only in a step that has no MPI ranks. */
static void list_ranks(struct model *model, struct step *step, bool uses_mpi)
{
	struct model_step *row = step->model;

	step->ranks = &model->ranks[model->rank_count];
	FOR_EACH(node_step, step->node_steps, step->node_step_count) {
		struct model_node *node = &(*node_step)->host->model;

		FOR_EACH(rank, (*node_step)->ranks, (*node_step)->rank_count) {
			rank->step = row;
			step->ranks[step->process_count++] = rank;
			if (rank->detail->uses_mpi != uses_mpi) {
				rank->rank = -1;
				continue;
			}
			row->ranks++;
			model->job.thread_slots += rank->detail->slots;
			node->ranks++;
			FOR_EACH(thread, rank->threads, rank->thread_count) {
				row->threads = add_capped(row->threads, thread->threads);
				node->threads = add_capped(node->threads, thread->threads);
			}
		}
	}
	model->rank_count += step->process_count;
	SORT(step->ranks, step->process_count, compare_ranks);
	for (uint32_t i = 0; i < row->ranks; i++)
		if (!step->ranks[i]->detail->world)
			step->ranks[i]->rank = (int32_t)i;
}

#define RANK_LIST_BYTES 120

/* Numbers that come in rising order, written as "3,8-11". */
struct rank_list {
	char text[RANK_LIST_BYTES + 32];
	size_t length;
	size_t range_at; /* where the last range begins in the text */
	uint32_t first, last;
	uint64_t count;
	bool is_cut; /* the text is full, and ends in "..." */
};

static void list_add(struct rank_list *list, uint32_t first, uint32_t last)
{
	bool joins = list->count && first >= list->first && first <= list->last + 1;

	list->count += last - first + 1;
	if (list->is_cut)
		return;
	if (!joins && list->length > RANK_LIST_BYTES) {
		snprintf(list->text + list->length, sizeof(list->text) - list->length, ",...");
		list->is_cut = true;
		return;
	}
	if (!joins) {
		if (list->length)
			list->text[list->length++] = ',';
		list->range_at = list->length;
		list->first = first;
	}
	list->last = joins ? MAX(last, list->last) : last;
	list->length = list->range_at + (size_t)snprintf(list->text + list->range_at,
							 sizeof(list->text) - list->range_at,
							 list->first == list->last ? "%u" : "%u-%u",
							 list->first, list->last);
}

static const char *noun(const struct rank_list *list)
{
	return list->count == 1 ? "Rank" : "Ranks";
}

/*
 * Finds the gaps among sorted ranks that all claim the same size of world. If n MPI worlds of that
 * size ran in the step, some number appears n times, and then every number must. That does not hold
 * without MPI, since a task may run any number of programs.
 */
static void find_missing(struct model_rank *const *ranks, size_t count, struct rank_list *missing)
{
	const struct rank_detail *first = ranks[0]->detail;
	size_t worlds = 1, same = 0;
	uint32_t next = 0;

	for (size_t i = 0; i < count && first->uses_mpi && !first->is_singleton; i++) {
		same = i && ranks[i]->rank == ranks[i - 1]->rank ? same + 1 : 1;
		worlds = MAX(worlds, same);
	}
	for (size_t i = 0; i <= count; i += MAX(same, 1)) {
		uint32_t number = i < count ? (uint32_t)ranks[i]->rank : first->world;

		for (same = 0; i + same < count && ranks[i + same]->rank == ranks[i]->rank;)
			same++;
		if (next < number) {
			list_add(missing, next, number - 1);
			missing->count += (worlds - 1) * (number - next);
		}
		if (same && same < worlds) {
			list_add(missing, number, number);
			missing->count += worlds - same - 1;
		}
		next = number + 1;
	}
}

static const char *of_step(struct model *model, const struct model_step *step)
{
	return model->state->step_count > 1 ? FORMAT(&model->arena, " of step %s", step->id) : "";
}

static void report_missing(struct model *model, const struct step *step)
{
	struct model_step *row = step->model;
	struct rank_list missing = { 0 };

	for (size_t first = 0, end = 0; first < row->ranks; first = end) {
		uint32_t world = step->ranks[first]->detail->world;

		while (end < row->ranks && step->ranks[end]->detail->world == world)
			end++;
		if (world)
			find_missing(&step->ranks[first], end - first, &missing);
	}
	row->ranks_expected = add_capped(row->ranks, missing.count);
	row->missing_ranks = FORMAT(&model->arena, "%s", missing.text);
	if (missing.count)
		warnings_add(
			&model->state->warnings, &model->arena, "missing_ranks",
			"%s %s%s left no record, so the figures cover %u of %u ranks. A node's dump is missing, or the library was not preloaded there.",
			noun(&missing), missing.text, of_step(model, row), row->ranks,
			row->ranks_expected);
}

static void report_unfinished(struct model *model, const struct step *step)
{
	static const char *const fates[ENDING_COUNT] = {
		[ENDING_NONE] = "did not finish: killed, crashed or running still",
		[ENDING_EXIT_WITHOUT_FINALIZE] = "exited without MPI_Finalize",
		[ENDING_ABORT] = "called MPI_Abort",
	};
	struct rank_list all = { 0 }, lists[ENDING_COUNT] = { 0 };
	struct model_step *row = step->model;

	FOR_EACH(rank, step->ranks, row->ranks) {
		uint32_t number = (uint32_t)(*rank)->rank;

		if (fates[(*rank)->ending]) {
			list_add(&all, number, number);
			list_add(&lists[(*rank)->ending], number, number);
		}
	}
	row->unfinished_ranks = FORMAT(&model->arena, "%s", all.text);
	for (int ending = ENDING_COUNT - 1; ending >= 0; ending--)
		if (lists[ending].count)
			warnings_add(&model->state->warnings, &model->arena, "incomplete",
				     "%s %s%s %s. The figures reach to the last that was written.",
				     noun(&lists[ending]), lists[ending].text, of_step(model, row),
				     fates[ending]);
}

static void warn_of_singletons(struct model *model, const struct step *step)
{
	FOR_EACH(rank, step->ranks, step->model->ranks)
		if (!(*rank)->detail->is_singleton)
			return;
	warnings_add(
		&model->state->warnings, &model->arena, "every_task_rank_0",
		"Every task%s was rank 0 of 1, so each did the whole job alone. The launcher does not match the program's MPI: use that MPI's own mpirun, or the right 'srun --mpi='.",
		of_step(model, step->model));
}

/* Names the ranks that left no record or did not finish. A step is complete if there are none. */
static void check_ranks(struct model *model, const struct step *step)
{
	report_unfinished(model, step);
	report_missing(model, step);
	warn_of_singletons(model, step);
	step->model->complete = !*step->model->missing_ranks && !*step->model->unfinished_ranks;
}

static void measure(struct step *step, bool simulated, bool uses_mpi)
{
	struct model_step *row = step->model;
	struct figure elapsed = time_figure(row->elapsed_seconds, simulated);
	double coverage = (double)row->ranks / row->ranks_expected;
	struct amounts amounts = { 0 };

	FOR_EACH(item, step->node_steps, step->node_step_count) {
		const struct node_step *node_step = *item;

		amounts_merge(&amounts, &node_step->amounts);
		mix_merge(&step->mix, &node_step->mix);
		step->cpu_seconds += node_step->amounts.of[AMOUNT_CPU_SECONDS].weight;
		if (node_step->leader->detail->uses_mpi != uses_mpi)
			continue;
		step->signature.build += node_step->signature.build;
		step->signature.arguments += node_step->signature.arguments;
		step->signature.directory += node_step->signature.directory;
		step->signature.threads += node_step->signature.threads;
		step->signature.collective_calls += node_step->signature.collective_calls;
		step->signature.region_calls += node_step->signature.region_calls;
		step->signature.sent_bytes += node_step->signature.sent_bytes;
	}
	activity_add_step(&step->activity, step->ranks, row->ranks);
	metrics_from_amounts(&row->metrics, &amounts, &elapsed, coverage);
	activity_set_metrics(&step->activity, &row->metrics, simulated, coverage);
	mix_set_shares(&step->mix, &row->metrics);
	mix_set_locality(&step->mix, &row->metrics);
	row->metrics.of[METRIC_PEAK_MEMORY_BYTES] =
		footprint_of(step->ranks, step->process_count, coverage);
}

static void analyse(struct model *model, struct step *step)
{
	const struct node_step *leading = step->node_steps[0];

	FOR_EACH(node_step, step->node_steps, step->node_step_count)
		if (rank_leads((*node_step)->leader, leading->leader))
			leading = *node_step;
	*step->model = (struct model_step){
		.id = leading->id,
		.restarts = leading->restarts,
		.program = leading->leader->program,
		.command = leading->command,
		.directory = leading->directory,
		.build_id = leading->build_id,
		.arguments_hash = leading->arguments_hash,
		.inputs = leading->inputs,
		.input_count = leading->input_count,
		.mpi_library = leading->mpi_library,
		.begin_seconds = spans_extent(&step->windows).begin,
		.elapsed_seconds = spans_length(&step->windows),
		.nodes = (uint32_t)step->node_step_count,
		.evaluator = &rank_evaluator,
	};
	list_ranks(model, step, leading->leader->detail->uses_mpi);
	check_ranks(model, step);
	measure(step, model->job.simulated, leading->leader->detail->uses_mpi);
}

static int compare_by_time(const void *left, const void *right)
{
	const struct step *a = *(struct step *const *)left, *b = *(struct step *const *)right;

	return ORDER(a->windows.items[0].begin, b->windows.items[0].begin)
		       ?: compare_by_name(left, right);
}

static void find_windows(struct step *step, struct arena *arena)
{
	FOR_EACH(node_step, step->node_steps, step->node_step_count)
		FOR_EACH(window, (*node_step)->windows.items, (*node_step)->windows.count)
			spans_add(&step->windows, span_moved(*window, (*node_step)->host->offset),
				  arena);
	spans_unite(&step->windows);
}

void steps_analyse(struct model *model)
{
	struct job_state *state = model->state;
	size_t processes = 0;

	FOR_EACH(host, state->hosts, state->host_count)
		processes += (*host)->rank_count;
	FOR_EACH(step, state->steps, state->step_count)
		find_windows(*step, &model->arena);
	SORT(state->steps, state->step_count, compare_by_time);
	model->ranks = NEW(&model->arena, struct model_rank *, processes);
	model->steps = NEW(&model->arena, struct model_step, state->step_count);
	FOR_EACH(step, state->steps, state->step_count) {
		(*step)->model = &model->steps[model->step_count++];
		analyse(model, *step);
	}
}
