/* SPDX-License-Identifier: BSD-3-Clause */
/* By rank and by thread. There can be millions, so their figures are made a row at a time. */
#include "post/output/views/cells.h"
#include "preload/common/support/alloc.h"

static const char *const headings[METRIC_COUNT] = {
	[METRIC_DRAM_BYTES] = "Own traffic",	   [METRIC_FLOPS] = "FLOPs",
	[METRIC_FLOPS_PER_SECOND] = "FLOP rate",   [METRIC_ARITHMETIC_INTENSITY] = "FLOP/byte",
	[METRIC_INSTRUCTIONS_PER_CYCLE] = "IPC",   [METRIC_CPU_SECONDS] = "CPU time",
	[METRIC_USEFUL_SECONDS] = "Useful",	   [METRIC_MPI_SECONDS] = "In MPI",
	[METRIC_OPENMP_WAIT_SECONDS] = "OMP wait", [METRIC_PEAK_MEMORY_BYTES] = "Memory",
};

static const char *const endings[ENDING_COUNT] = {
	[ENDING_NONE] = "unfinished",
	[ENDING_COMPLETE] = "completed",
	[ENDING_EXIT_WITHOUT_FINALIZE] = "exit_without_finalize",
	[ENDING_ABORT] = "abort",
	[ENDING_EXEC] = "exec",
};

static const char *const roles[THREAD_ROLE_COUNT] = {
	[THREAD_OTHER] = "other",
	[THREAD_MAIN] = "main",
	[THREAD_OPENMP] = "openmp",
};

static void row_rank(struct row *row, const struct model_rank *rank)
{
	row_text(row, "step", report_of_row(row)->model->step_count > 1 ? "Step" : NULL,
		 rank->step->id);
	row_number(row, "rank", "Rank", UNIT_INDEX, index_or_missing(rank->rank));
}

/* Of the whole rank, if there is no thread. */
static void row_own_events(struct row *row, const struct model_rank *rank,
			   const struct model_thread *thread)
{
	const struct model *model = report_of_row(row)->model;

	FOR_EACH(event, model->events, model->event_count) {
		struct figure count;

		if (event->of_sockets)
			continue;
		count = model_thread_event(rank, thread, event);
		row_event(row, event, &count);
	}
}

static void fill_rank(struct row *row, const void *item)
{
	const struct model_job *job = &report_of_row(row)->model->job;
	const struct model_rank *rank = *(const struct model_rank *const *)item;
	struct metrics metrics;

	model_rank_metrics(rank, &metrics);
	row_rank(row, rank);
	row_text(row, "host", "Host", rank->node->host);
	row_number(row, "pid", NULL, UNIT_INDEX, rank->pid);
	row_text(row, "program", NULL, rank->program);
	row_text(row, "ending", job->complete ? NULL : "Ending", endings[rank->ending]);
	row_number(row, "threads", "Threads", UNIT_COUNT, (double)rank->thread_count);
	row_number(row, "seconds", NULL, UNIT_SECONDS, rank->seconds);
	row_metrics(row, &metrics, LEVEL_RANK, headings);
	row_own_events(row, rank, NULL);
}

static struct table rank_table(const struct report *report, struct arena *arena)
{
	return VIEW_TABLE(report->model->ranks, report->model->rank_count, fill_rank, report, 2);
}

const struct view rank_view = { "rank", "ranks", "Ranks", rank_table };

struct thread_item {
	const struct model_rank *rank;
	size_t index;
};

static void fill_thread(struct row *row, const void *data)
{
	static const struct model_step no_step;
	static const struct model_node no_node;
	static const struct model_thread no_thread;
	static const struct model_rank no_rank = { &no_step, &no_node };
	const struct thread_item *item = data;
	const struct model_rank *rank = item->rank ?: &no_rank;
	const struct model_thread *thread = item->rank ? &rank->threads[item->index] : &no_thread;
	struct metrics metrics = {};

	if (item->rank)
		model_thread_metrics(rank, thread, &metrics);
	row_rank(row, rank);
	row_number(row, "thread", "Thread", UNIT_INDEX, (double)item->index);
	row_text(row, "host", "Host", rank->node->host);
	row_number(row, "tid", NULL, UNIT_INDEX, thread->tid);
	row_text(row, "role", NULL, roles[thread->role]);
	row_text(row, NULL, "Role",
		 thread->threads > 1 ? FORMAT(&row->arena, "%u ended", thread->threads)
				     : roles[thread->role]);
	row_number(row, "threads", NULL, UNIT_COUNT, thread->threads);
	row_number(row, "socket", NULL, UNIT_INDEX, index_or_missing(thread->socket));
	row_number(row, "cpu", NULL, UNIT_INDEX, index_or_missing(thread->cpu));
	row_text(row, "affinity", "CPUs", text_or_missing(thread->affinity));
	row_number(row, "seconds", NULL, UNIT_SECONDS, thread->seconds);
	row_metrics(row, &metrics, LEVEL_THREAD, headings);
	if (item->rank)
		row_own_events(row, rank, thread);
}

static struct table thread_table(const struct report *report, struct arena *arena)
{
	struct thread_item *items = NULL;
	size_t count = 0;

	FOR_EACH(rank, report->model->ranks, report->model->rank_count) {
		for (size_t i = 0; i < (*rank)->thread_count; i++)
			*APPEND(arena, items, count) = (struct thread_item){ *rank, i };
	}
	return VIEW_TABLE(items, count, fill_thread, report, 3);
}

const struct view thread_view = { "thread", "threads", "Threads", thread_table,
				  "No thread was recorded: the job ended as soon as it began." };
