/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/cache/sampled.h"

#include <string.h>

#include "preload/common/base/macro.h"

/* With fewer, which lines happen to be in the sample begins to show in the result. */
#define MODELLED_LINES_MIN 1024
#define RUN_BYTES (SAMPLED_RUN_LINES * CACHE_LINE)

static uint64_t choose_period(uint64_t cache_bytes)
{
	/* None is next to a power of two, since arrays are often padded to such a length. */
	static const uint16_t primes[] = { 1013, 719, 499, 359, 241, 173, 113,
					   83,	 59,  41,  29,	19,  13 };

	FOR_EACH(prime, primes, ARRAY_SIZE(primes))
		if (cache_bytes / CACHE_LINE * SAMPLED_RUN_LINES / *prime >= MODELLED_LINES_MIN)
			return *prime;
	return SAMPLED_RUN_LINES;
}

void sampled_cache_init(struct sampled_cache *sampled, struct cache_set sets[SAMPLED_SETS_MAX],
			uint64_t cache_bytes)
{
	uint64_t period = choose_period(cache_bytes);

	*sampled = (struct sampled_cache){ .period_lines = period };
	/* Rounding up makes a product too high by less than a byte's worth, for addresses of 47
	 * bits. */
	sampled->multiplier = UINT64_MAX / (period * CACHE_LINE) + 1;
	cache_init(&sampled->cache, sets, sampled_cache_sets(sampled, cache_bytes));
}

void sampled_cache_mark(struct sampled_cache *sampled)
{
	memset(sampled->touched, 0, sizeof(sampled->touched));
	sampled->lines_touched = 0;
}

static void note_touch(struct sampled_cache *sampled, uint64_t number)
{
	uint16_t hash = number * UINT64_C(0x9e3779b97f4a7c15) >> 48;
	uint64_t *word = &sampled->touched[hash / 64], bit = UINT64_C(1) << hash % 64;

	sampled->lines_touched += !(*word & bit);
	*word |= bit;
}

/* The part of an access that lies in one sampled line. It is not scaled yet. */
static void access_line(struct sampled_cache *sampled, struct cache *inner, enum access_kind kind,
			uint64_t number, uint64_t bytes, struct traffic *traffic)
{
	struct line_traffic moved;

	if (kind == ACCESS_STREAM) {
		cache_evict(&sampled->cache, number);
		cache_evict(inner, number);
		traffic->write_bytes += bytes;
		traffic->inner_bytes += bytes;
		return;
	}
	moved = cache_touch(inner, number, kind == ACCESS_WRITE);
	traffic->inner_bytes += (uint64_t)(moved.is_read + moved.is_written) * CACHE_LINE;
	moved = cache_touch(&sampled->cache, number, kind == ACCESS_WRITE);
	note_touch(sampled, number);
	sampled->lines_read += moved.is_read;
	traffic->read_bytes += moved.is_read * CACHE_LINE;
	traffic->write_bytes += moved.is_written * CACHE_LINE;
}

struct traffic sampled_cache_access(struct sampled_cache *sampled, struct cache *inner,
				    enum access_kind kind, uint64_t address, uint64_t size)
{
	uint64_t period_bytes = sampled->period_lines * CACHE_LINE, end = address + size;
	/* A division would take longer than all the rest. This may be one too low, which is
	 * harmless. */
	uint64_t first = (unsigned __int128)address * (sampled->multiplier - 1) >> 64;
	struct traffic traffic = { 0 };

	for (uint64_t period = first; period * period_bytes < end; period++) {
		uint64_t start = period * period_bytes, stop = MIN(start + RUN_BYTES, end);

		for (uint64_t at = MAX(start, address), next; at < stop; at = next) {
			next = MIN((at | (CACHE_LINE - 1)) + 1, stop);
			access_line(sampled, inner, kind,
				    period * SAMPLED_RUN_LINES + (at - start) / CACHE_LINE,
				    next - at, &traffic);
		}
	}
	return (struct traffic){ traffic.read_bytes * sampled->period_lines / SAMPLED_RUN_LINES,
				 traffic.write_bytes * sampled->period_lines / SAMPLED_RUN_LINES,
				 traffic.inner_bytes * sampled->period_lines / SAMPLED_RUN_LINES };
}

uint64_t sampled_cache_limit(const struct sampled_cache *sampled, uint64_t size)
{
	if (RUN_BYTES + size >= sampled->period_lines * CACHE_LINE)
		return UINT64_MAX;
	return (RUN_BYTES + size) * sampled->multiplier;
}
