/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/output/report.h"
#include "post/output/screen.h"

/* The lines of the text report that hold figures. */

/* Bandwidth, traffic, FLOPs, intensity, and what else the counters tell. */
void summary_add_counts(struct screen *screen, const struct report *report, bool unicode);
/* Where the time went: MPI, OpenMP, ranks, steps, regions and functions. */
void summary_add_times(struct screen *screen, const struct report *report);
