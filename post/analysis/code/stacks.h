/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/job_state.h"

/* Makes the model's profile, if any stack was sampled. The model's functions must be there. */
void stacks_finish(struct model *model, struct symbols *symbols);
