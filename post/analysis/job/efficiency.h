/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/job_state.h"

/* The POP efficiencies, and the shares of time in MPI and in serial code. */

/* For a figure that needs the time of every call: the figure, or why it is unavailable. */
const struct figure *unless_unrecorded(const struct figure *figure, struct unrecorded unrecorded);

/* Adds all but the balances, which need the ranks that ran together. */
void activity_add_rank(struct activity *activity, const struct model_rank *rank);

/*
 * Adds a step's ranks. Those that never overlap, as when a script runs one program after another,
 * do not wait for each other and are balanced apart.
 */
void activity_add_step(struct activity *activity, struct model_rank *const *ranks, size_t count);

void activity_merge(struct activity *activity, const struct activity *part);
void activity_set_metrics(const struct activity *activity, struct metrics *metrics, bool simulated,
			  double coverage);
