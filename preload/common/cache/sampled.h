/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/cache/cache.h"

/*
 * A cache of which only some sets are modelled, so that most accesses need not be looked at.
 *
 * Memory is cut into periods of a prime number of lines, and the first few lines of each period
 * are in the sample. A prime shares no factor with a program's strides, so they all meet the sample
 * equally often. The sampled lines are numbered without gaps and fed to a cache that is smaller in
 * proportion. Each then stands for period / SAMPLED_RUN_LINES lines.
 */

#define SAMPLED_RUN_LINES 4
/* The most sets that sampled_cache_init() uses, for a cache of up to SIMULATOR_CACHE_MAX. */
#define SAMPLED_SETS_MAX (SIMULATOR_CACHE_MAX / CACHE_SET_BYTES / 250)

struct sampled_cache {
	struct cache cache;
	uint64_t period_lines;
	uint64_t multiplier; /* turns an address into its place in its period, as a fraction of 2^64
			      */
	uint64_t lines_read; /* sampled ones, ever */
	/* Those touched since sampled_cache_mark(). Two with the same hash count as one. */
	uint64_t lines_touched;
	uint64_t touched[1024];
};

struct traffic {
	uint64_t read_bytes;
	uint64_t write_bytes;
	uint64_t inner_bytes; /* both ways, between this cache and the inner one */
};

/* The sets must be zeroed. */
void sampled_cache_init(struct sampled_cache *sampled, struct cache_set sets[SAMPLED_SETS_MAX],
			uint64_t cache_bytes);

/* How many sets a model of this size has, if it is to be fed the same sample. */
static inline uint64_t sampled_cache_sets(const struct sampled_cache *sampled, uint64_t cache_bytes)
{
	return (cache_bytes / CACHE_SET_BYTES * SAMPLED_RUN_LINES + sampled->period_lines / 2) /
	       sampled->period_lines;
}

/* How many sampled lines it holds. */
static inline uint64_t sampled_cache_capacity(const struct sampled_cache *sampled)
{
	return sampled->cache.set_count * CACHE_WAYS;
}

/* Once as many lines have been touched as it holds, what it held before no longer matters. */
void sampled_cache_mark(struct sampled_cache *sampled);

/* What an access of any size moves, scaled up to the whole cache. "inner" is a core's own. */
struct traffic sampled_cache_access(struct sampled_cache *sampled, struct cache *inner,
				    enum access_kind kind, uint64_t address, uint64_t size);

/*
 * A test that needs no division. An access of "size" bytes can touch the sample only if the address
 * of its last byte, times the multiplier and modulo 2^64, is below the limit.
 */
uint64_t sampled_cache_limit(const struct sampled_cache *sampled, uint64_t size);
