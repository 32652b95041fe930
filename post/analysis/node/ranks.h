/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/host_state.h"

/*
 * Adds a rank to the host and to the node step for each process in the records, which must all be
 * of that step.
 */
void ranks_build(struct host_work *work, struct node_step *node_step, struct record **records,
		 size_t count);

/* Whether a step is better described by this rank than by the other, which may be NULL. */
bool rank_leads(const struct model_rank *rank, const struct model_rank *other);

/* Adds what the thread counted, except CPU time, which the callers sum in different ways. */
void thread_add_amounts(const struct model_thread *thread, struct amounts *amounts);

/* The main thread's time outside OpenMP regions and MPI. */
double rank_serial_seconds(const struct model_rank *rank);
