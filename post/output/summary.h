/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/output/format.h"
#include "post/output/screen.h"

/* The lines of the text report that hold figures. */

/* Any less would read as 0.0%. */
#define LEAST_SHARE_SHOWN 0.0005

/* Bandwidth, traffic, FLOPs and intensity. */
void summary_add_counts(struct screen *screen, const struct report *report, bool unicode);
/* Sockets, events, CPU time and energy. */
void summary_add_lesser_counts(struct screen *screen, const struct model *model);
/* Where the time went: MPI, OpenMP, ranks, steps, regions and functions. */
void summary_add_times(struct screen *screen, const struct report *report);
