/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/job_state.h"

/* Gathers the hosts' parts into steps, by restarts and then by name. */
void steps_gather(struct model *model);

/* Once the hosts are on one time: the model's steps and ranks, with who is missing. */
void steps_analyse(struct model *model);
