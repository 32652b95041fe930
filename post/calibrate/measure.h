/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/calibrate/calibration.h"
#include "post/calibrate/machine.h"

/* Measures the roofs, from one core up to all that we have of a socket. */

struct measure_setup {
	const struct plan *plan;
	struct socket_cores cores;
	const struct kernel_set *kernels;
	uint64_t memory_bytes;
	double seconds;		/* for all the kernels together */
	struct cpulist allowed; /* as they were before any team bound this thread */
};

/*
 * How much memory to sweep so that a cache of this size does not matter: at least, and preferably.
 */
uint64_t measure_least_bytes(uint64_t cache_bytes);
uint64_t measure_ample_bytes(uint64_t cache_bytes);

/* The number of cores to measure after this many (0 for the first), or 0 after the last. */
uint32_t measure_next_cores(uint32_t cores, uint32_t most);

/* What tells how far the result can be trusted. */
struct measure_conditions {
	double others_cpus; /* how many CPUs' worth of time others took on the socket */
	double steadiness;  /* the lowest of any memory roof, as struct outcome has it */
};

/* 0 or -errno. */
int measure_roofs(const struct measure_setup *setup, struct calibration *calibration,
		  struct measure_conditions *conditions, struct arena *arena);
