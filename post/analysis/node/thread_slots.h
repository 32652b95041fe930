/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/host_state.h"

/*
 * A seat is a core's worth of a rank, which its main thread or an OpenMP worker can keep busy.
 * Threads that follow one another, as libgomp's do in nested teams, have one seat between them.
 * Efficiencies and the cores that a job wants go by seats, not by threads.
 */

/* Sets the seats and their useful times in the details of the rank and its threads. */
void thread_slots_assign(struct host_work *work, struct model_rank *rank);
