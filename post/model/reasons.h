/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/figure.h"
#include "preload/common/dump/counts.h"

/* Why a figure is missing or partial, in the cases that the plan's capabilities do not cover. */

enum why {
	WHY_PLAN_LOST,
	WHY_NO_EVENT,
	WHY_NOT_COUNTED,
	WHY_NOT_PER_THREAD,
	WHY_NO_FILLS,
	WHY_NO_WRITES,
	WHY_UNSPLIT,
	WHY_NO_HBM,
	WHY_NO_DDR,
	WHY_SOCKET_UNREAD,
	WHY_READER_GAP,
	WHY_SHARED,
	WHY_UNBOUND,
	WHY_MISSING_RANKS,
	WHY_NO_COMMON_NODE,
	WHY_SIMULATED,
	WHY_NOT_SIMULATED,
	WHY_NOT_SAMPLED,
	WHY_OTHER_CODE,
	WHY_STEP_NOT_SIMULATED,
	WHY_NO_TIMELINE,
	WHY_NO_MPI,
	WHY_NO_OPENMP,
	WHY_MPI_UNRECORDED,
	WHY_OPENMP_UNRECORDED,
	WHY_NO_MEMORY_SIZE,
	WHY_NO_ENERGY,
	WHY_SHORT_REGION,
	WHY_ROUGH,
	WHY_NOT_IN_REGIONS,
	WHY_NOT_AT_EDGES,
	WHY_OTHER_LEVEL,
	WHY_NOT_GLIMPSED,
	WHY_NO_LOCALITY,
	WHY_COUNTERS_NOT_SAMPLED,
	WHY_COUNT,
};

/* Each returns an unavailable figure with that reason, cause and fix. */
const struct figure *why(enum why which);
const struct figure *why_fault(enum fault fault);
/* The unavailable figure of a subject for which the plan has no event. */
struct figure why_not_planned(const struct plan_capability *capability);

/*
 * The quality and source of what the plan's events count. It is never "scaled", since only the run
 * shows whether they were multiplexed.
 */
struct figure origin_in_plan(const struct plan_capability *capability, const char *usual_source);
