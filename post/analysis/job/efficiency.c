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
	double suspended_seconds;
};

static void add_unrecorded(struct unrecorded *sum, struct unrecorded part)
{
	sum->mpi |= part.mpi;
	sum->openmp |= part.openmp;
}

const struct figure *unless_unrecorded(const struct figure *figure, struct unrecorded unrecorded)
{
	if (unrecorded.mpi)
		return why(WHY_MPI_UNRECORDED);
	return unrecorded.openmp ? why(WHY_OPENMP_UNRECORDED) : figure;
}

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
	add_unrecorded(&activity->unrecorded, detail->unrecorded);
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
		stretch->suspended_seconds =
			MAX(stretch->suspended_seconds, rank->detail->suspended_seconds);
		join(&stretch->ranks, 1, outside_mpi, outside_mpi);
		join(&stretch->threads, rank->detail->slots, rank->detail->useful_seconds,
		     rank->detail->greatest_useful_seconds);
	}
	for (size_t i = 0; i < together.count; i++) {
		double elapsed = span_length(together.items[i]) - stretches[i].suspended_seconds;

		add_peers(&activity->threads, &stretches[i].threads, elapsed);
		add_peers(&activity->ranks, &stretches[i].ranks, elapsed);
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
	add_unrecorded(&activity->unrecorded, part->unrecorded);
}

static struct figure share(const struct figure *origin, double part, double whole)
{
	struct figure dividend = figure_with_value(origin, part);
	struct figure divisor = figure_with_value(origin, whole);

	return figure_share(&dividend, &divisor);
}

static void set_efficiencies(const struct activity *activity, struct figure *of,
			     const struct figure *clock)
{
	const struct balance *threads = &activity->threads, *ranks = &activity->ranks;
	const struct figure *of_threads = unless_unrecorded(clock, activity->unrecorded);
	const struct figure *of_ranks = activity->unrecorded.mpi ? why(WHY_MPI_UNRECORDED) : clock;

	of[METRIC_LOAD_BALANCE] = share(of_threads, threads->useful, threads->greatest);
	of[METRIC_COMMUNICATION_EFFICIENCY] =
		share(of_threads, threads->greatest, threads->elapsed);
	of[METRIC_PARALLEL_EFFICIENCY] = share(of_threads, threads->useful, threads->elapsed);
	of[METRIC_RANK_LOAD_BALANCE] = share(of_ranks, ranks->useful, ranks->greatest);
	of[METRIC_RANK_COMMUNICATION_EFFICIENCY] = share(of_ranks, ranks->greatest, ranks->elapsed);
}

static void set_mpi_times(const struct activity *activity, struct figure *of,
			  const struct figure *clock)
{
	const struct figure *mpi = activity->unrecorded.mpi  ? why(WHY_MPI_UNRECORDED)
				   : activity->mpi_ranks > 0 ? clock
							     : why(WHY_NO_MPI);
	double ranks = MAX(activity->mpi_ranks, 1);

	of[METRIC_MPI_SECONDS] = figure_with_value(mpi, activity->mpi_seconds);
	of[METRIC_MPI_SHARE] = share(mpi, activity->mpi_seconds, activity->mpi_rank_seconds);
	of[METRIC_MPI_INIT_SECONDS] = figure_with_value(mpi, activity->mpi_init_seconds / ranks);
	of[METRIC_MPI_FINALIZE_SECONDS] =
		figure_with_value(mpi, activity->mpi_finalize_seconds / ranks);
}

static void set_openmp_shares(const struct activity *activity, struct figure *of,
			      const struct figure *clock)
{
	const struct figure *openmp = activity->unrecorded.openmp ? why(WHY_OPENMP_UNRECORDED)
				      : activity->openmp_rank_seconds > 0
					      ? unless_unrecorded(clock, activity->unrecorded)
					      : why(WHY_NO_OPENMP);

	of[METRIC_OPENMP_SERIAL_SHARE] =
		share(openmp, activity->serial_seconds, activity->openmp_rank_seconds);
	of[METRIC_OPENMP_IMBALANCE] =
		share(openmp, activity->longest_work_seconds - activity->mean_work_seconds,
		      activity->longest_work_seconds);
}

void activity_set_metrics(const struct activity *activity, struct metrics *metrics, bool simulated,
			  double coverage)
{
	struct figure clock = time_figure(0, simulated);

	figure_cover(&clock, coverage, why(WHY_MISSING_RANKS));
	set_efficiencies(activity, metrics->of, &clock);
	set_mpi_times(activity, metrics->of, &clock);
	set_openmp_shares(activity, metrics->of, &clock);
	metrics->of[METRIC_PEAK_RANK_MEMORY_BYTES] =
		footprint_figure(activity->rank_memory_bytes, simulated);
}
