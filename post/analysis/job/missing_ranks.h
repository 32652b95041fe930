/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/job_state.h"

/* Names the ranks of a step that left no record or did not finish, and so tells if it is complete.
 */
void roll_call(struct model *model, const struct step *step);
