/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/report.h"

/* How a program's time depends on its size. docs/user/scaling.md has the formulas. */

/* One size. Of repeated runs, that of median length stands for all. */
struct scaled_run {
	struct model *model;
	const struct roofs *roofs;
	size_t repeats;
	double seconds;
	double cores; /* the threads that could work at one time */
	double threads_per_rank;
	double core_hours;
	/* Against the base. NAN for a run that did not finish. */
	double speedup;
	double efficiency;
	double computation_scalability;
};

/* A routine, in the base and in the largest run. Its times are elapsed ones. */
struct scaled_routine {
	struct place place;
	double base_seconds;
	double seconds;
	double speedup;
	double lost_share; /* of the largest run's time, beyond what perfect scaling would take */
};

struct scaling {
	bool is_weak; /* the work grows with the cores */
	double least_efficiency;
	struct scaled_run *runs; /* by cores, then by threads for each rank */
	size_t run_count;

	/* Each is the fastest finished run of its number of cores. */
	const struct scaled_run *base;
	const struct scaled_run *largest;
	const struct scaled_run *advised;

	struct scaled_routine *routines; /* the greatest loss first */
	size_t routine_count;
	struct findings findings; /* what keeps the largest run from scaling */
	struct model_warning *warnings;
	size_t warning_count;
};

/* What perfect scaling makes of a time in the base. */
static inline double scaling_ideal_seconds(const struct scaling *scaling,
					   const struct scaled_run *run, double base_seconds)
{
	return scaling->is_weak ? base_seconds : base_seconds * scaling->base->cores / run->cores;
}
