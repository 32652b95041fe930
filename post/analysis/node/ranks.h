/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/host_state.h"

/* Adds a rank to the host and the part for each process in the records, which are the part's. */
void ranks_build(struct host_work *work, struct node_step *node_step, struct record **records,
		 size_t count);

/* Whether a step is better described by this rank than by the other, which may be NULL. */
bool rank_leads(const struct model_rank *rank, const struct model_rank *other);

/* Adds what the thread counted. CPU time is left to the caller: a process has more than theirs. */
void thread_add_amounts(const struct model_thread *thread, struct amounts *amounts);

/* Of its main thread: outside OpenMP regions and MPI. */
double rank_serial_seconds(const struct model_rank *rank);
