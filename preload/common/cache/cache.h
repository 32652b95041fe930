/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "preload/common/plan/simulator_protocol.h"

/* The model of the last-level cache: 16 ways, least recently used, write-back, write-allocate. */

#define CACHE_LINE 64
#define CACHE_WAYS 16
#define CACHE_SET_BYTES (CACHE_LINE * CACHE_WAYS)
#define CACHE_RECENT_LINES 512

enum access_kind {
	ACCESS_WRITE,
	ACCESS_READ,
	ACCESS_STREAM, /* a write that goes past the cache */
};

/* What the instrumented code stores for each access. The tag is constant, so it costs one move. */
struct access {
	uint64_t address;
	uint64_t tag;
};

#define ACCESS_SIZE_MAX 1024
#define ACCESS_ENTRIES_MAX (1U << 19)

static inline uint64_t access_tag(enum access_kind kind, unsigned int size,
				  unsigned int profile_entry)
{
	return kind | (size - 1) << 2 | profile_entry << 12;
}

struct cache_set {
	uint32_t ways[CACHE_WAYS]; /* the most recently used first */
};

struct cache {
	struct cache_set *sets;
	uint64_t set_count;
	uint64_t reciprocal; /* of set_count, in units of 2^-64 */
	uint64_t recent[CACHE_RECENT_LINES];
	uint64_t read_bytes; /* from DRAM */
	uint64_t write_bytes;
};

/* The sets, at least two, must be zeroed. */
void cache_init(struct cache *cache, struct cache_set *sets, uint64_t set_count);

/* What one access moves between the cache and the level below it. */
struct line_traffic {
	bool is_read;
	bool is_written;
};

/* For one line at a time, by its number. The caller keeps the counts. */
struct line_traffic cache_touch(struct cache *cache, uint64_t line, bool writes);
void cache_evict(struct cache *cache, uint64_t line);

/*
 * Adds the traffic that the accesses cause to the cache's own counts, and to their profile entries.
 */
void cache_run(struct cache *cache, const struct access *accesses, size_t count,
	       struct simulator_profile_entry *profile_entries);
