/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/job_state.h"

/*
 * Puts the hosts on the job's time axis, which starts at 0. Their wall clocks may be far apart, but
 * the ranks of a step start together, so the steps align them. A wall clock is used only where no
 * step links a host to the others. Returns the job's beginning in seconds since the epoch.
 */
double clocks_align(struct model *model);
