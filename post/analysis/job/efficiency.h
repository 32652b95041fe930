/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/model.h"

/* Where the ranks' time went. All of it adds up, over ranks and over steps; zeroed, it is empty. */

/* The three sums behind the POP efficiencies, each in seconds x seats. */
struct balance {
	double useful;
	double greatest; /* had every seat been as busy as the busiest */
	double elapsed;
};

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

/* Everything but the balances, which take the ranks that ran together. */
void activity_add_rank(struct activity *activity, const struct model_rank *rank);

/*
 * Adds a step's ranks. Those that never overlap, as when a script runs one program after another,
 * do not wait for each other and are balanced apart.
 */
void activity_add_step(struct activity *activity, struct model_rank *const *ranks, size_t count);

void activity_merge(struct activity *activity, const struct activity *part);
void activity_set_metrics(const struct activity *activity, struct metrics *metrics, bool simulated,
			  double coverage);

/* figure_ratio(), held to 1 against the rounding of times that different clocks took. */
struct figure share_of(const struct figure *part, const struct figure *whole);
