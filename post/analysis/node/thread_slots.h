/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/host_state.h"

/*
 * A thread slot is one core's worth of a rank, which its main thread or an OpenMP worker can keep
 * busy. Threads that follow one another, as libgomp's do in nested teams, share one slot. So a rank
 * has as many slots as it has concurrent threads. Efficiencies, and the cores that a job wants, are
 * computed from slots and not from threads.
 */

/* Sets the slots and their useful times in the details of the rank and its threads. */
void thread_slots_assign(struct host_work *work, struct model_rank *rank);
