/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/host_state.h"

/* The second half of the analysis: the hosts together. Instants are on the job's time. */

/* The three sums behind the POP efficiencies, each in seconds x seats. */
struct balance {
	double useful;
	double greatest; /* had every seat been as busy as the busiest */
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
	const struct step *simulated_step; /* of the simulated run */
	unsigned int times_paired;	   /* of a simulated step: how many have it as their twin */
};

/* What lies behind a model. */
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
	struct warnings warnings; /* on their way to the model */
	bool has_other_kind;	  /* simulated records beside native ones, or the reverse */

	struct arena *arenas; /* the hosts' */
	size_t arena_count;
	struct model
		*simulated_run; /* the simulated run, which the model's figures may point into */
	/* The same if each of its steps stands for one, since regions and functions are sums over
	 * all. */
	const struct model *simulated_code;
};

static inline uint32_t add_capped(uint32_t count, uint64_t more)
{
	return (uint32_t)MIN(count + more, UINT32_MAX);
}
