/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/job_state.h"

/* Groups the hosts' node steps into steps, sorted by restarts and then by name. */
void steps_gather(struct model *model);

/* Makes the model's steps and ranks, and finds the missing ranks. Call it after clocks_align(). */
void steps_analyse(struct model *model);
