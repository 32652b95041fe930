/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/job_state.h"

/* The MPI calls: summed for each host, and then for the job. */
void calls_add(struct host_work *work, const struct dump_process *process);
void calls_finish(struct model *model, double rank_seconds);
