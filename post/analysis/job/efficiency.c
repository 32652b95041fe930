/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/job/efficiency.h"

#include "post/analysis/node/footprint.h"
#include "post/analysis/node/ranks.h"
#include "post/model/reasons.h"

/* Thread slots, or ranks, that work at the same time, and their useful seconds. */
struct peers {
	double slots;
	double useful;
	double greatest;
};

/* The ranks of a step whose windows overlap. */
struct stretch {
	struct peers threads;
	struct peers ranks;
};

void activity_add_rank(struct activity *activity, const struct model_rank *rank)
{
	const struct rank_detail *detail = rank->detail;

	if (detail->uses_mpi) {
		activity->mpi_ranks++;
		activity->mpi_rank_seconds += rank->seconds;
		activity->mpi_seconds += rank->mpi_seconds;
		activity->mpi_init_seconds += detail->mpi_init_seconds;
		activity->mpi_finalize_seconds += detail->mpi_finalize_seconds;
	}
	if (detail->longest_work_seconds > 0 ||
	    (rank->thread_count && rank->threads->detail->parallel_seconds > 0)) {
		activity->openmp_rank_seconds += rank->seconds;
		activity->serial_seconds += rank_serial_seconds(rank);
		activity->mean_work_seconds += detail->mean_work_seconds;
		activity->longest_work_seconds += detail->longest_work_seconds;
	}
	activity->rank_memory_bytes = MAX(activity->rank_memory_bytes, detail->peak_memory_bytes);
}

static void join(struct peers *peers, double slots, double useful, double greatest)
{
	peers->slots += slots;
	peers->useful += useful;
	peers->greatest = MAX(peers->greatest, greatest);
}

static void add_peers(struct balance *balance, const struct peers *peers, double elapsed)
{
	balance->useful += peers->useful;
	balance->greatest += peers->slots * peers->greatest;
	balance->elapsed += peers->slots * MAX(elapsed, peers->greatest);
}

void activity_add_step(struct activity *activity, struct model_rank *const *ranks, size_t count)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct spans together = { 0 };
	struct stretch *stretches;

	FOR_EACH(rank, ranks, count)
		spans_add(&together, rank_window_in_job(*rank), &scratch);
	spans_unite(&together);
	stretches = NEW(&scratch, struct stretch, together.count);
	for (size_t i = 0; i < count; i++) {
		const struct model_rank *rank = ranks[i];
		struct stretch *stretch =
			&stretches[spans_search(&together, rank_window_in_job(rank).begin)];
		double outside_mpi = MAX(rank->seconds - rank->mpi_seconds, 0);

		activity_add_rank(activity, rank);
		join(&stretch->ranks, 1, outside_mpi, outside_mpi);
		join(&stretch->threads, rank->detail->slots, rank->detail->useful_seconds,
		     rank->detail->greatest_useful_seconds);
	}
	for (size_t i = 0; i < together.count; i++) {
		add_peers(&activity->threads, &stretches[i].threads,
			  span_length(together.items[i]));
		add_peers(&activity->ranks, &stretches[i].ranks, span_length(together.items[i]));
	}
}

static void merge_balance(struct balance *balance, const struct balance *part)
{
	balance->useful += part->useful;
	balance->greatest += part->greatest;
	balance->elapsed += part->elapsed;
}

void activity_merge(struct activity *activity, const struct activity *part)
{
	merge_balance(&activity->threads, &part->threads);
	merge_balance(&activity->ranks, &part->ranks);
	activity->mpi_ranks += part->mpi_ranks;
	activity->mpi_rank_seconds += part->mpi_rank_seconds;
	activity->mpi_seconds += part->mpi_seconds;
	activity->mpi_init_seconds += part->mpi_init_seconds;
	activity->mpi_finalize_seconds += part->mpi_finalize_seconds;
	activity->openmp_rank_seconds += part->openmp_rank_seconds;
	activity->serial_seconds += part->serial_seconds;
	activity->mean_work_seconds += part->mean_work_seconds;
	activity->longest_work_seconds += part->longest_work_seconds;
	activity->rank_memory_bytes = MAX(activity->rank_memory_bytes, part->rank_memory_bytes);
}

static struct figure share(const struct figure *origin, double part, double whole)
{
	struct figure dividend = figure_with_value(origin, part);
	struct figure divisor = figure_with_value(origin, whole);

	return figure_share(&dividend, &divisor);
}

void activity_set_metrics(const struct activity *activity, struct metrics *metrics, bool simulated,
			  double coverage)
{
	const struct balance *threads = &activity->threads, *ranks = &activity->ranks;
	struct figure clock = time_figure(0, simulated), *of = metrics->of;
	const struct figure *mpi = activity->mpi_ranks > 0 ? &clock : why(WHY_NO_MPI);
	const struct figure *openmp =
		activity->openmp_rank_seconds > 0 ? &clock : why(WHY_NO_OPENMP);
	double mpi_ranks = MAX(activity->mpi_ranks, 1);

	figure_cover(&clock, coverage, why(WHY_MISSING_RANKS));
	of[METRIC_LOAD_BALANCE] = share(&clock, threads->useful, threads->greatest);
	of[METRIC_COMMUNICATION_EFFICIENCY] = share(&clock, threads->greatest, threads->elapsed);
	of[METRIC_PARALLEL_EFFICIENCY] = share(&clock, threads->useful, threads->elapsed);
	of[METRIC_RANK_LOAD_BALANCE] = share(&clock, ranks->useful, ranks->greatest);
	of[METRIC_RANK_COMMUNICATION_EFFICIENCY] = share(&clock, ranks->greatest, ranks->elapsed);

	of[METRIC_MPI_SECONDS] = figure_with_value(mpi, activity->mpi_seconds);
	of[METRIC_MPI_SHARE] = share(mpi, activity->mpi_seconds, activity->mpi_rank_seconds);
	of[METRIC_MPI_INIT_SECONDS] =
		figure_with_value(mpi, activity->mpi_init_seconds / mpi_ranks);
	of[METRIC_MPI_FINALIZE_SECONDS] =
		figure_with_value(mpi, activity->mpi_finalize_seconds / mpi_ranks);

	of[METRIC_OPENMP_SERIAL_SHARE] =
		share(openmp, activity->serial_seconds, activity->openmp_rank_seconds);
	of[METRIC_OPENMP_IMBALANCE] =
		share(openmp, activity->longest_work_seconds - activity->mean_work_seconds,
		      activity->longest_work_seconds);

	of[METRIC_PEAK_RANK_MEMORY_BYTES] =
		footprint_figure(activity->rank_memory_bytes, simulated);
}
