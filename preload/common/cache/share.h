/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/cpulist.h"
#include "preload/common/plan/plan.h"

/* How a process is placed on its node. */
struct rank_placement {
	uint32_t ranks_on_node; /* 0 if unknown */
	uint32_t threads;	/* as OMP_NUM_THREADS asks; 0 if it is not set */
	struct cpulist cpus;	/* where it may run */
};

/* A last-level cache that is reported to have the one size has been measured to have the other. */
struct measured_cache {
	uint64_t reported_bytes;
	uint64_t measured_bytes;
};

/*
 * The process's share of the node's last-level caches: an equal part for each rank, but no more
 * caches than its threads have cores on. 0 if the plan knows of no cache.
 */
uint64_t cache_share(const struct plan *plan, const struct rank_placement *rank_placement,
		     struct measured_cache measured);

#define USUAL_CACHE_MIB 16

/* A share, brought within what the model can be. For none, it is the usual size. */
uint64_t cache_to_model(uint64_t share);
