/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * How much cache a core really has. A virtual machine reports all of its host's last level, of
 * which its neighbours may leave it a fraction. So we time loads on working sets of rising size,
 * and see where they begin to come from memory.
 */

struct latency {
	uint64_t bytes; /* of the working set */
	double ns;	/* for one load */
};

/*
 * The size at which half of the loads miss the last level, from latencies by rising size. The first
 * must lie in that level, and the last in memory. 0 if the two differ too little to tell.
 */
uint64_t caches_find_edge(const struct latency *latencies, size_t count);

/*
 * Measures on this CPU. The result is the
 * reported size unless the measured one is clearly less, and 0 if nothing could be told.
 */
uint64_t caches_measure_last_level(unsigned int cpu, uint64_t reported_bytes, double seconds);
