/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/job_state.h"

/*
 * Input can also come by ways that we do not see, such as a pipe. So the profiles of two runs that
 * were launched alike are held against each other. One has times and the other counts, so only
 * what cannot both be true is taken for a difference.
 */

/* What differs, such as "profile (...)"; or NULL. */
const char *shape_difference(const struct model *native, const struct model *simulated,
			     struct arena *arena);
