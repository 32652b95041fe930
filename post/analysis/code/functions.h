/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/job_state.h"

/* The flat profile: times from the native run, and counts from the simulated one. */
void functions_finish(struct model *model, struct symbols *symbols);
