/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/model.h"

/* Merges the hosts' timelines into the model's, and finds the peaks. It needs the job's metrics. */
void timeline_finish_job(struct model *model);

/* One node's part of model.points. The model does not hold these, since a job can have many nodes.
 */
struct model_point *timeline_of_node(const struct model *model, const struct model_node *node,
				     struct arena *arena);
