/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/host_state.h"

/*
 * The working state of the second half of the analysis, which joins the hosts. Instants are seconds
 * on the job's time axis.
 */

/*
 * The three sums behind the POP efficiencies, each in seconds x thread slots (or x ranks). Load
 * balance is useful / greatest, and communication efficiency is greatest / elapsed.
 */
struct balance {
	double useful;
	double greatest; /* if every slot had been as busy as the busiest */
	double elapsed;
};

/* Where the ranks' time went. It adds up over ranks and steps. A zeroed struct is empty. */
struct activity {
	struct balance threads;
	struct balance ranks;
	double mpi_ranks;
	double mpi_rank_seconds;
	double mpi_seconds;
	double mpi_init_seconds;
	double mpi_finalize_seconds;
	double openmp_rank_seconds;
	double serial_seconds;
	double mean_work_seconds;
	double longest_work_seconds;
	double rank_memory_bytes; /* the greatest */
	struct unrecorded unrecorded;
};

struct step {
	struct model_step *model;
	struct node_step **node_steps;
	size_t node_step_count;
	struct model_rank **ranks; /* the MPI ranks, or else all; any others follow */
	size_t process_count;
	struct spans windows;
	struct activity activity;
	struct signature signature;
	struct mix mix;
	double cpu_seconds;
	bool placed;
	/* the step of the simulated run that did the same work */
	const struct step *simulated_step;
	/* of a simulated step: how many native steps it is paired with */
	unsigned int times_paired;
};

/* The working state behind a model. It lives as long as the model, which points into it. */
struct job_state {
	struct host **hosts; /* as model.nodes */
	size_t host_count;
	struct step **steps; /* as model.steps */
	size_t step_count;
	struct step *busiest; /* by CPU time */
	struct spans windows;
	struct series series;
	struct map regions; /* of struct region_total */
	struct profile_sums entries;
	const char *const *kept_builds; /* where copies of its binaries may be; it ends with NULL */
	struct warnings warnings;	/* on their way to the model */
	bool has_other_kind;		/* simulated records beside native ones, or the reverse */

	struct arena *arenas; /* the hosts' */
	size_t arena_count;
	struct model
		*simulated_run; /* the simulated run, which the model's figures may point into */
	/*
	 * The same run, but only if its steps pair one to one with native steps. Regions and
	 * functions are sums over all steps, and could not be matched otherwise.
	 */
	const struct model *simulated_code;
};

static inline uint32_t add_capped(uint32_t count, uint64_t more)
{
	return (uint32_t)MIN(count + more, UINT32_MAX);
}
