/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/job_state.h"

/* A simulated run fills in the bytes and FLOPs that a native run of the same work lacks. */

/* Whether a simulated run could add anything to this native one. */
bool pairing_would_help(const struct model *native);

/* NULL if some step of each did the same work; or else what differs, such as "arguments". */
const char *pairing_difference(const struct model *native, const struct model *simulated,
			       struct arena *arena);

/* The one of several simulated steps that matches a native run of one step; or NULL. */
const char *pairing_only_step(const struct model *native, const struct model *simulated);

/* The native model takes the simulated one, and frees it with itself. */
void pairing_apply(struct model *native, struct model *simulated, bool forced);

/* Says that the model's own figures are simulated, or where those that were filled in came from. */
void pairing_describe(struct model *model, const struct model *simulated, bool forced);
