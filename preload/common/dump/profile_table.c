/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/dump/profile_table.h"

static uint32_t *find_slot(const struct spot_table *table, const struct dump_spot *spot)
{
	uint64_t key = spot->place.address ^ (uint64_t)spot->place.object << 40;

	for (size_t i = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;; i++) {
		uint32_t *slot = &table->slots[i & (2 * table->room - 1)];

		if (*slot == 0 || dump_spot_same_place(&table->spots[*slot - 1], spot))
			return slot;
	}
}

static bool grow(struct spot_table *table)
{
	struct spot_table larger = { .room = table->room ? 2 * table->room : 256 };

	larger.spots = ARENA_NEW(&larger.arena, struct dump_spot, larger.room);
	larger.slots = ARENA_NEW(&larger.arena, uint32_t, 2 * larger.room);
	if (!larger.spots || !larger.slots) {
		spot_table_free(&larger);
		return false;
	}
	FOR_EACH(spot, table->spots, table->count)
		spot_table_add(&larger, spot);
	spot_table_free(table);
	*table = larger;
	return true;
}

struct dump_spot *spot_table_add(struct spot_table *table, const struct dump_spot *spot)
{
	struct dump_spot *sum;
	uint32_t *slot;

	if (table->count == table->room && !grow(table))
		return NULL;
	slot = find_slot(table, spot);
	if (*slot == 0) {
		table->spots[table->count] = (struct dump_spot){ spot->place, .kind = spot->kind };
		*slot = ++table->count;
	}
	sum = &table->spots[*slot - 1];
	sum->cpu_ns += spot->cpu_ns;
	sum->off_cpu_ns += spot->off_cpu_ns;
	sum->flops += spot->flops;
	sum->read_bytes += spot->read_bytes;
	sum->write_bytes += spot->write_bytes;
	return sum;
}

void spot_table_free(struct spot_table *table)
{
	arena_free(&table->arena);
	*table = (struct spot_table){};
}
