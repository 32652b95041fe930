/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/cache/cache.h"

/* The lowest bit of an entry, both in a set and among the recent lines. An empty entry is 0. */
#define DIRTY 1U

void cache_init(struct cache *cache, struct cache_set *sets, uint64_t set_count)
{
	*cache = (struct cache){ sets, set_count, UINT64_MAX / set_count + 1 };
}

/*
 * Memory is cut into stretches of one line for each set, and each stretch starts at a set of its
 * own, by a hash. So an array fills the sets evenly, and yet a stride of a power of two does not
 * crowd into a few of them, which it would not in a real last-level cache either.
 */
static inline uint32_t *find_set(const struct cache *cache, uint64_t line, uint32_t *entry)
{
	uint64_t stretch = (unsigned __int128)line * cache->reciprocal >> 64;
	uint64_t start = (uint32_t)(stretch * 0x9e3779b9U) * cache->set_count >> 32;
	uint64_t set = line - stretch * cache->set_count + start;

	*entry = (uint32_t)stretch << 2 | 2;
	/* An address that is about to fault can be too large for the reciprocal to be exact. */
	if (set >= cache->set_count)
		set -= cache->set_count;
	return cache->sets[set < cache->set_count ? set : 0].ways;
}

/* Mixes in higher bits, since arrays with the same alignment would otherwise evict each other. */
static inline size_t recent_slot(uint64_t line)
{
	return (line ^ line >> 9 ^ line >> 18) % CACHE_RECENT_LINES;
}

/* Moves the entry to the front. Returns what the set held of it, or 0. */
static inline uint32_t promote(uint32_t *ways, uint32_t entry)
{
	uint32_t carried = entry;

#pragma GCC unroll 16
	for (int i = 0; i < CACHE_WAYS; i++) {
		uint32_t held = ways[i];

		ways[i] = carried;
		if ((held & ~DIRTY) == entry)
			return held;
		carried = held;
	}
	return 0;
}

/*
 * A write is counted when its line becomes dirty, not when it leaves: the amount is the same in
 * the end, and this way it falls to the code and the time that caused it.
 */
static inline struct line_traffic touch(struct cache *cache, uint64_t line, bool writes,
					bool *is_dirty)
{
	uint32_t entry, *ways = find_set(cache, line, &entry), held = promote(ways, entry);

	*is_dirty = (held & DIRTY) | writes;
	ways[0] = entry | *is_dirty;
	return (struct line_traffic){ .is_read = !held, .is_written = writes && !(held & DIRTY) };
}

struct line_traffic cache_touch(struct cache *cache, uint64_t line, bool writes)
{
	bool is_dirty;

	return touch(cache, line, writes, &is_dirty);
}

static void fetch(struct cache *cache, uint64_t line, bool writes,
		  struct simulator_profile_entry *profile_entry)
{
	bool is_dirty;
	struct line_traffic traffic = touch(cache, line, writes, &is_dirty);

	if (traffic.is_read) {
		cache->read_bytes += CACHE_LINE;
		profile_entry->read_bytes += CACHE_LINE;
	}
	if (traffic.is_written) {
		cache->write_bytes += CACHE_LINE;
		profile_entry->write_bytes += CACHE_LINE;
	}
	cache->recent[recent_slot(line)] = line << 1 | is_dirty;
}

void cache_evict(struct cache *cache, uint64_t line)
{
	uint32_t entry, *ways = find_set(cache, line, &entry);
	int i = 0;

	while (i < CACHE_WAYS && (ways[i] & ~DIRTY) != entry)
		i++;
	for (; i < CACHE_WAYS; i++)
		ways[i] = i + 1 < CACHE_WAYS ? ways[i + 1] : 0;
	if (cache->recent[recent_slot(line)] >> 1 == line)
		cache->recent[recent_slot(line)] = 0;
}

/* The recent lines stand in for the inner caches: what hits there never reaches the last level. */
static inline bool is_recent(const struct cache *cache, uint64_t line, uint64_t tag)
{
	return (cache->recent[recent_slot(line)] | (tag & ACCESS_READ)) == (line << 1 | DIRTY);
}

static inline uint64_t last_byte(const struct access *access)
{
	return access->address + (access->tag >> 2) % ACCESS_SIZE_MAX;
}

static void __attribute__((noinline)) run_in_full(struct cache *cache, const struct access *access,
						  struct simulator_profile_entry *profile_entries)
{
	uint64_t first = access->address / CACHE_LINE, last = last_byte(access) / CACHE_LINE;
	struct simulator_profile_entry *profile_entry = &profile_entries[access->tag >> 12];

	if (access->tag & ACCESS_STREAM) {
		uint64_t size = last_byte(access) - access->address + 1;

		cache->write_bytes += size;
		profile_entry->write_bytes += size;
	}
	for (uint64_t line = first; line <= last; line++) {
		if (access->tag & ACCESS_STREAM)
			cache_evict(cache, line);
		else if (!is_recent(cache, line, access->tag))
			fetch(cache, line, !(access->tag & ACCESS_READ), profile_entry);
	}
}

void cache_run(struct cache *cache, const struct access *accesses, size_t count,
	       struct simulator_profile_entry *profile_entries)
{
	for (const struct access *access = accesses; access < accesses + count; access++) {
		uint64_t line = access->address / CACHE_LINE;

		if (__builtin_expect(!is_recent(cache, line, access->tag) ||
					     last_byte(access) / CACHE_LINE != line ||
					     access->tag & ACCESS_STREAM,
				     0))
			run_in_full(cache, access, profile_entries);
	}
}
