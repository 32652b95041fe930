/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/dump/profile_table.h"

static uint32_t *find_slot(const struct profile_table *table,
			   const struct dump_profile_entry *entry)
{
	uint64_t key = entry->code.address ^ (uint64_t)entry->code.object << 40;

	for (size_t i = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;; i++) {
		uint32_t *slot = &table->slots[i & (2 * table->room - 1)];

		if (*slot == 0 || dump_profile_entry_same_code(&table->entries[*slot - 1], entry))
			return slot;
	}
}

static bool grow(struct profile_table *table)
{
	struct profile_table larger = { .room = table->room ? 2 * table->room : 256 };

	larger.entries = ARENA_NEW(&larger.arena, struct dump_profile_entry, larger.room);
	larger.slots = ARENA_NEW(&larger.arena, uint32_t, 2 * larger.room);
	if (!larger.entries || !larger.slots) {
		profile_table_free(&larger);
		return false;
	}
	FOR_EACH(entry, table->entries, table->count)
		profile_table_add(&larger, entry);
	profile_table_free(table);
	*table = larger;
	return true;
}

struct dump_profile_entry *profile_table_add(struct profile_table *table,
					     const struct dump_profile_entry *entry)
{
	struct dump_profile_entry *sum;
	uint32_t *slot;

	if (table->count == table->room && !grow(table))
		return NULL;
	slot = find_slot(table, entry);
	if (*slot == 0) {
		table->entries[table->count] =
			(struct dump_profile_entry){ entry->code, .kind = entry->kind };
		*slot = ++table->count;
	}
	sum = &table->entries[*slot - 1];
	dump_profile_entry_add(sum, entry);
	return sum;
}

void profile_table_free(struct profile_table *table)
{
	arena_free(&table->arena);
	*table = (struct profile_table){};
}
