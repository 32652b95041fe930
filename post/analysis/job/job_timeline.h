/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/model.h"

/* Merges the hosts' timelines into the model's, and finds the peaks. It needs the job's metrics. */
void timeline_finish_job(struct model *model);
