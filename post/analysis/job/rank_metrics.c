/* SPDX-License-Identifier: BSD-3-Clause */
/* The figures of ranks and threads. There are too many to store, so each is computed on demand. */
#include "post/analysis/job/rank_metrics.h"
#include "post/analysis/job/efficiency.h"
#include "post/analysis/node/ranks.h"
#include "post/model/reasons.h"

static struct figure time_of(const struct model_rank *rank, double seconds)
{
	return time_figure(seconds, rank->detail->simulated);
}

static struct figure mpi_time_of(const struct model_rank *rank, double seconds)
{
	if (rank->detail->unrecorded.mpi)
		return *why(WHY_MPI_UNRECORDED);
	return rank->detail->uses_mpi ? time_of(rank, seconds) : *why(WHY_NO_MPI);
}

static void set_counts(struct metrics *metrics, const struct model_rank *rank,
		       const struct model_thread *threads, size_t count, double seconds)
{
	struct figure time = time_of(rank, seconds);
	struct amounts amounts = { 0 };
	double cpu_seconds = 0;

	FOR_EACH(thread, threads, count) {
		thread_add_amounts(thread, &amounts);
		cpu_seconds += thread->detail->cpu_seconds;
	}
	metrics_from_amounts(metrics, &amounts, &time, 1);
	metrics->of[METRIC_CPU_SECONDS] = time_of(rank, cpu_seconds);
}

static void set_times(struct metrics *metrics, const struct model_rank *rank, double all,
		      double useful, double mpi, double waits)
{
	struct figure time = time_of(rank, all);
	struct unrecorded unrecorded = rank->detail->unrecorded;

	metrics->of[METRIC_USEFUL_SECONDS] =
		figure_with_value(unless_unrecorded(&time, unrecorded), useful);
	metrics->of[METRIC_MPI_SECONDS] = mpi_time_of(rank, mpi);
	metrics->of[METRIC_MPI_SHARE] = figure_share(&metrics->of[METRIC_MPI_SECONDS], &time);
	metrics->of[METRIC_OPENMP_WAIT_SECONDS] =
		unrecorded.openmp ? *why(WHY_OPENMP_UNRECORDED) : time_of(rank, waits);
}

static void rank_metrics(const struct model_rank *rank, struct metrics *metrics)
{
	const struct rank_detail *detail = rank->detail;
	struct activity activity = { 0 };

	*metrics = (struct metrics){ 0 };
	activity_add_rank(&activity, rank);
	activity_set_metrics(&activity, metrics, detail->simulated, 1);
	set_counts(metrics, rank, rank->threads, rank->thread_count, rank->seconds);
	set_times(metrics, rank, rank->seconds, rank->useful_seconds, rank->mpi_seconds,
		  rank->wait_seconds);
	metrics->of[METRIC_PEAK_MEMORY_BYTES] = metrics->of[METRIC_PEAK_RANK_MEMORY_BYTES];
	if (detail->simulated_rank) {
		struct metrics simulated;

		rank_metrics(detail->simulated_rank, &simulated);
		metrics_fill_in(metrics, &simulated, rank->seconds);
	}
}

static void thread_metrics(const struct model_rank *rank, const struct model_thread *thread,
			   struct metrics *metrics)
{
	const struct model_rank *simulated_rank = rank->detail->simulated_rank;

	*metrics = (struct metrics){ 0 };
	set_counts(metrics, rank, thread, 1, thread->seconds);
	set_times(metrics, rank, thread->seconds, thread->useful_seconds, thread->mpi_seconds,
		  thread->wait_seconds);
	/* With more threads, nothing says which of the simulated ones did this one's work. */
	if (simulated_rank && rank->thread_count == 1 && simulated_rank->thread_count == 1) {
		struct metrics simulated;

		thread_metrics(simulated_rank, simulated_rank->threads, &simulated);
		metrics_fill_in(metrics, &simulated, thread->seconds);
	}
}

static struct figure thread_event(const struct model_rank *rank, const struct model_thread *thread,
				  const struct model_event *event)
{
	size_t count = thread ? 1 : rank->thread_count;
	const struct model_thread *threads = thread ?: rank->threads;
	struct total total = { 0 };

	if (event->of_sockets)
		return *why(WHY_OTHER_LEVEL);
	FOR_EACH(each, threads, count)
		event_map_add_event(each->detail->event_map, each->detail->tallies,
				    each->detail->cpu_seconds, event->name, &total);
	return total_figure(&total);
}

const struct rank_evaluator rank_evaluator = { rank_metrics, thread_metrics, thread_event };
