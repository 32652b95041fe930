/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/job_state.h"

/* Gives the places that called MPI their routines and lines, and sums those of each line. */
void call_sites_finish(struct model *model, struct symbols *symbols);
