/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/merge/table.h"

#define FIRST_SLOTS 16

struct table_slot {
	uint64_t key;
	void *item;
};

/* The key's slot, or the free one where it belongs. */
static struct table_slot *slot_of(const struct table *table, uint64_t key)
{
	size_t index = (size_t)((key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);

	for (;; index++) {
		struct table_slot *slot = &table->slots[index & (table->slot_count - 1)];

		if (!slot->item || slot->key == key)
			return slot;
	}
}

static void grow(struct table *table, struct arena *arena)
{
	const struct table old = *table;

	table->slot_count = MAX(2 * old.slot_count, FIRST_SLOTS);
	table->slots = NEW(arena, struct table_slot, table->slot_count);
	FOR_EACH(slot, old.slots, old.slot_count)
		if (slot->item)
			*slot_of(table, slot->key) = *slot;
}

void *table_find(const struct table *table, uint64_t key)
{
	return table->count ? slot_of(table, key)->item : NULL;
}

void *table_get(struct table *table, uint64_t key, size_t size, struct arena *arena)
{
	void *item = table_find(table, key);

	if (item)
		return item;
	if (2 * table->count >= table->slot_count)
		grow(table, arena);
	item = must_have(arena_alloc(arena, 1, size));
	*slot_of(table, key) = (struct table_slot){ key, item };
	*APPEND(arena, table->items, table->count) = item;
	return item;
}
