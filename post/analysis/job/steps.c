/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/job/steps.h"

#include "post/analysis/job/missing_ranks.h"
#include "post/analysis/node/footprint.h"
#include "post/analysis/node/ranks.h"
#include "preload/common/base/text.h"

static int compare_by_name(const void *left, const void *right)
{
	const struct part *a = (*(struct step *const *)left)->parts[0];
	const struct part *b = (*(struct step *const *)right)->parts[0];

	return ORDER(a->restarts, b->restarts) ?: strverscmp(a->id, b->id);
}

void steps_gather(struct model *model)
{
	struct merged *merged = model->merged;
	struct map steps = { 0 };

	FOR_EACH(host, merged->hosts, merged->host_count) {
		FOR_EACH(part, (*host)->parts, (*host)->part_count) {
			struct step *step =
				MAP_GET(&steps, hash_text(HASH_START + part->restarts, part->id),
					struct step, &model->arena);

			if (!step->part_count)
				*APPEND(&model->arena, merged->steps, merged->step_count) = step;
			*APPEND(&model->arena, step->parts, step->part_count) = part;
			part->step = step;
		}
	}
	SORT(merged->steps, merged->step_count, compare_by_name);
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

/* A process without MPI is a rank only in a step that has no others. */
static void list_ranks(struct model *model, struct step *step, bool uses_mpi)
{
	struct model_step *row = step->model;

	step->ranks = &model->ranks[model->rank_count];
	FOR_EACH(part, step->parts, step->part_count) {
		struct model_node *node = &(*part)->host->model;

		FOR_EACH(rank, (*part)->ranks, (*part)->rank_count) {
			rank->step = row;
			step->ranks[step->process_count++] = rank;
			if (rank->detail->uses_mpi != uses_mpi) {
				rank->rank = -1;
				continue;
			}
			row->ranks++;
			model->job.seats += rank->detail->seats;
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

static void measure(struct step *step, bool simulated, bool uses_mpi)
{
	struct model_step *row = step->model;
	struct figure elapsed = time_figure(row->elapsed_seconds, simulated);
	double coverage = (double)row->ranks / row->ranks_expected;
	struct amounts amounts = { 0 };

	FOR_EACH(item, step->parts, step->part_count) {
		const struct part *part = *item;

		amounts_merge(&amounts, &part->amounts);
		mix_merge(&step->mix, &part->mix);
		step->cpu_seconds += part->amounts.of[AMOUNT_CPU_SECONDS].weight;
		if (part->leader->detail->uses_mpi != uses_mpi)
			continue;
		step->signature.build += part->signature.build;
		step->signature.arguments += part->signature.arguments;
		step->signature.directory += part->signature.directory;
		step->signature.threads += part->signature.threads;
		step->signature.collective_calls += part->signature.collective_calls;
	}
	activity_add_step(&step->activity, step->ranks, row->ranks);
	metrics_from_amounts(&row->metrics, &amounts, &elapsed, coverage);
	activity_set_metrics(&step->activity, &row->metrics, simulated, coverage);
	mix_set_shares(&step->mix, &row->metrics);
	row->metrics.of[METRIC_PEAK_MEMORY_BYTES] =
		footprint_of(step->ranks, step->process_count, coverage);
}

static void analyse(struct model *model, struct step *step)
{
	const struct part *leading = step->parts[0];

	FOR_EACH(part, step->parts, step->part_count)
		if (rank_leads((*part)->leader, leading->leader))
			leading = *part;
	*step->model = (struct model_step){
		.id = leading->id,
		.restarts = leading->restarts,
		.program = leading->leader->program,
		.command = leading->command,
		.directory = leading->directory,
		.mpi_library = leading->mpi_library,
		.begin_seconds = spans_extent(&step->windows).begin,
		.elapsed_seconds = spans_length(&step->windows),
		.nodes = (uint32_t)step->part_count,
	};
	list_ranks(model, step, leading->leader->detail->uses_mpi);
	roll_call(model, step);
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
	FOR_EACH(part, step->parts, step->part_count)
		FOR_EACH(window, (*part)->windows.items, (*part)->windows.count)
			spans_add(&step->windows, span_moved(*window, (*part)->host->offset),
				  arena);
	spans_unite(&step->windows);
}

void steps_analyse(struct model *model)
{
	struct merged *merged = model->merged;
	size_t processes = 0;

	FOR_EACH(host, merged->hosts, merged->host_count)
		processes += (*host)->rank_count;
	FOR_EACH(step, merged->steps, merged->step_count)
		find_windows(*step, &model->arena);
	SORT(merged->steps, merged->step_count, compare_by_time);
	model->ranks = NEW(&model->arena, struct model_rank *, processes);
	model->steps = NEW(&model->arena, struct model_step, merged->step_count);
	FOR_EACH(step, merged->steps, merged->step_count) {
		(*step)->model = &model->steps[model->step_count++];
		analyse(model, *step);
	}
}
