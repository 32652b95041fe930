/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/job_state.h"

/* Picks the model's slowest ranks and outlying sockets. */
void standouts_find(struct model *model);
