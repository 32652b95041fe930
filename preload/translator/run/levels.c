/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/translator/run/levels.h"

#include <string.h>
#include <unistd.h>

#include "preload/common/base/macro.h"
#include "preload/translator/run/traffic.h"

/* In records. A scalar loop makes 6,000 while it fills an L1 of 48 KiB. */
#define WARMING_RECORDS 8000
#define WINDOW_RECORDS 16000

#define USUAL_L1_BYTES (32 << 10)
#define USUAL_L2_BYTES (1 << 20)

/* Shares of a figure: for the coarseness of the models, and for what one window can say. */
#define MODEL_ERROR 0.05
#define ERROR_OF_ONE_WINDOW 0.5

/* Bytes that were seen to move, in so many runs. */
struct seen {
	double runs;
	double bytes;
};

static struct block {
	struct seen l2;
	struct seen l3;
	uint32_t windows; /* that have met it */
	uint32_t last_window;
} blocks[COUNTERS_MAX];

static uint64_t l1_bytes, l2_bytes;
static uint32_t windows_opened;
/* Of the whole program, for each byte of loads and stores. */
static double usual_ratios[CACHE_LEVELS];

void levels_find_sizes(void)
{
	long l1 = sysconf(_SC_LEVEL1_DCACHE_SIZE), l2 = sysconf(_SC_LEVEL2_CACHE_SIZE);

	l1_bytes = l1 > 0 ? l1 : USUAL_L1_BYTES;
	l2_bytes = l2 > 0 ? l2 : USUAL_L2_BYTES;
}

static void init_cache(struct cache *cache, struct cache_set *sets, uint64_t wanted, uint64_t most)
{
	cache_init(cache, sets, MIN(MAX(wanted, 2), most));
}

/* Neither is larger than the last level, which the user may have made very small. */
void levels_prepare(struct translated_thread *thread)
{
	struct inner_caches *inner = &thread->inner;

	init_cache(&inner->l1, inner->l1_sets, l1_bytes / CACHE_SET_BYTES,
		   ARRAY_SIZE(inner->l1_sets));
	init_cache(&inner->l2, inner->l2_sets, sampled_cache_sets(&cache_model, l2_bytes),
		   MIN(ARRAY_SIZE(inner->l2_sets), cache_model.cache.set_count));
}

void levels_forget(void)
{
	memset(blocks, 0, code_cache.counter_count * sizeof(*blocks));
}

void levels_open_window(struct translated_thread *thread)
{
	if (thread->inner.window || !cache_model.period_lines)
		return;
	thread->inner.window = ++windows_opened;
	thread->inner.records = 0;
	traffic_set_probes(&thread->context, true);
}

void levels_close_window(struct translated_thread *thread)
{
	if (!thread->inner.window)
		return;
	thread->inner.window = 0;
	traffic_set_probes(&thread->context, false);
}

/* Of a long copy, the start is enough to leave L1 as the whole would, and all the rest misses. */
static uint64_t miss_l1(struct cache *l1, enum access_kind kind, uint64_t address, uint64_t size)
{
	uint64_t modelled = MIN(size, 2 * l1_bytes);
	uint64_t bytes = (size - modelled) * (kind == ACCESS_WRITE ? 2 : 1);

	if (kind == ACCESS_STREAM)
		return size;
	for (uint64_t line = address / CACHE_LINE; line * CACHE_LINE < address + modelled; line++) {
		struct line_traffic moved = cache_touch(l1, line, kind == ACCESS_WRITE);

		bytes += (uint64_t)(moved.is_read + moved.is_written) * CACHE_LINE;
	}
	return bytes;
}

void levels_add_access(struct translated_thread *thread, const struct probe *probe,
		       uint64_t address, uint64_t size, uint64_t runs)
{
	struct inner_caches *inner = &thread->inner;
	struct block *block = &blocks[probe->counter];
	uint64_t bytes = size ? miss_l1(&inner->l1, probe->kind, address, size) : 0;

	if (++inner->records <= WARMING_RECORDS)
		return;
	block->l2.runs += (double)runs;
	block->l2.bytes += (double)bytes;
	block->windows += block->last_window != inner->window;
	block->last_window = inner->window;
	if (inner->records == WINDOW_RECORDS)
		levels_close_window(thread);
}

void levels_add_runs(uint32_t counter, double runs)
{
	blocks[counter].l3.runs += runs;
}

void levels_add_l3_bytes(uint32_t counter, uint64_t bytes)
{
	blocks[counter].l3.bytes += (double)bytes;
}

void levels_update(void)
{
	double accessed[CACHE_LEVELS] = { 0 }, moved[CACHE_LEVELS] = { 0 };

	for (uint32_t i = 1; i < code_cache.counter_count; i++) {
		accessed[CACHE_L2] += blocks[i].l2.runs * code_cache.counters[i].access_bytes;
		accessed[CACHE_L3] += blocks[i].l3.runs * code_cache.counters[i].access_bytes;
		moved[CACHE_L2] += blocks[i].l2.bytes;
		moved[CACHE_L3] += blocks[i].l3.bytes;
	}
	for (enum cache_level level = CACHE_L2; level < CACHE_LEVELS; level++)
		usual_ratios[level] = moved[level] / MAX(accessed[level], 1);
}

/* "doubt" is a share of the figure. Of a block that was not seen, nothing is known but its loads.
 */
static void describe_level(struct translator_profile_entry *entry, enum cache_level level,
			   struct seen seen, double runs, double doubt)
{
	double accessed = (double)entry->cache_bytes[CACHE_L1];
	double bytes =
		seen.runs > 0 ? seen.bytes / seen.runs * runs : accessed * usual_ratios[level];

	entry->cache_bytes[level] = (uint64_t)bytes;
	entry->cache_errors[level] =
		(uint64_t)(seen.runs > 0 ? bytes * (doubt + MODEL_ERROR) : MAX(bytes, accessed));
}

void levels_describe(uint32_t counter, double runs, double runs_error,
		     struct translator_profile_entry *entry)
{
	const struct block *block = &blocks[counter];
	double access_bytes = code_cache.counters[counter].access_bytes;
	double doubt = runs > 0 ? runs_error / runs : 0;

	entry->cache_bytes[CACHE_L1] = (uint64_t)(runs * access_bytes);
	entry->cache_errors[CACHE_L1] = (uint64_t)(runs_error * access_bytes);
	if (!code_cache.counters[counter].has_probes)
		return;
	describe_level(entry, CACHE_L2, block->l2, runs,
		       doubt + ERROR_OF_ONE_WINDOW / square_root(MAX(block->windows, 1)));
	describe_level(entry, CACHE_L3, block->l3, runs, doubt);
}
