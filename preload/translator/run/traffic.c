/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/translator/run/traffic.h"

#include <string.h>

#include "preload/common/base/macro.h"
#include "preload/translator/run/levels.h"

/* A repeated access with a larger count is about to fault. */
#define REPEATED_BYTES_MAX (UINT64_C(1) << 40)

struct sampled_cache cache_model;

void traffic_start(uint64_t cache_bytes)
{
	static struct cache_set sets[SAMPLED_SETS_MAX];

	memset(sets, 0, cache_model.cache.set_count * sizeof(*sets));
	sampled_cache_init(&cache_model, sets, cache_bytes);
}

void traffic_set_probes(struct context *context, bool records_all)
{
	context->line_spoiler = (uint64_t)records_all << 63;
	for (size_t i = 0; i < ARRAY_SIZE(context->limits); i++)
		context->limits[i] =
			records_all ? UINT64_MAX
				    : sampled_cache_limit(&cache_model, i * PROBE_SPAN_UNIT);
}

void traffic_prepare(struct translated_thread *thread)
{
	if (!cache_model.period_lines)
		return;
	thread->context.multiplier = cache_model.multiplier;
	traffic_set_probes(&thread->context, false);
	levels_prepare(thread);
}

/* The bytes that a record stands for. It may move the address up to the first of them. */
static uint64_t size_of(const struct probe *probe, uint64_t mask, uint64_t *address)
{
	uint64_t selected = probe->lanes < 64 ? mask & ((UINT64_C(1) << probe->lanes) - 1) : mask;

	switch (probe->shape) {
	case SHAPE_MASKED:
		if (!selected)
			return 0;
		*address += (uint64_t)__builtin_ctzll(selected) * probe->size;
		return (uint64_t)(64 - __builtin_clzll(selected) - __builtin_ctzll(selected)) *
		       probe->size;
	case SHAPE_COMPRESSED:
		return (uint64_t)__builtin_popcountll(selected) * probe->size;
	case SHAPE_GATHERED:
		return (mask >> probe->lanes & 1) * probe->size;
	case SHAPE_REPEATED:
		return mask < REPEATED_BYTES_MAX ? mask * probe->size : 0;
	default:
		return probe->size;
	}
}

/* A repeated instruction's counter counts its repeats. */
static uint64_t runs_of(const struct probe *probe, uint64_t size)
{
	if (!probe->is_first)
		return 0;
	return probe->shape == SHAPE_REPEATED ? size / probe->size : 1;
}

void traffic_drain(struct translated_thread *thread)
{
	struct context *context = &thread->context;
	uint64_t head = context->head;

	for (uint64_t i = context->tail; i < head; i++) {
		const struct record *record = &context->records[i % RECORDS_MAX];
		const struct probe *probe = (const struct probe *)record->origin - 1;
		uint64_t address = record->address, size = size_of(probe, record->mask, &address);
		struct traffic traffic;

		if (address >> 57)
			continue;
		if (thread->inner.window)
			levels_add_access(thread, probe, address, size, runs_of(probe, size));
		if (size == 0)
			continue;
		traffic = sampled_cache_access(&cache_model, &thread->inner.l2, probe->kind,
					       address, size);
		if (traffic.read_bytes | traffic.write_bytes | traffic.inner_bytes)
			process.policy->add_traffic(thread, probe->counter, traffic);
	}
	context->tail = head;
}
