/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/job_state.h"

/*
 * OpenMP regions and marked ones. They are summed for each node step, then for the job, and then
 * named.
 */
void regions_add(struct host_work *work, struct node_step *node_step, const struct record *record);
void regions_sum(struct model *model);
/* Makes the model's regions. A paired simulated run fills in the counts that they lack. */
void regions_finish(struct model *model, struct symbols *symbols);
