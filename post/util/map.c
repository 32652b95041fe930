/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/util/map.h"

#define FIRST_SLOTS 16

struct map_slot {
	uint64_t key;
	void *item;
};

/* The key's slot, or the free one where it belongs. */
static struct map_slot *slot_of(const struct map *map, uint64_t key)
{
	size_t index = (size_t)((key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);

	for (;; index++) {
		struct map_slot *slot = &map->slots[index & (map->slot_count - 1)];

		if (!slot->item || slot->key == key)
			return slot;
	}
}

static void grow(struct map *map, struct arena *arena)
{
	const struct map old = *map;

	map->slot_count = MAX(2 * old.slot_count, FIRST_SLOTS);
	map->slots = NEW(arena, struct map_slot, map->slot_count);
	FOR_EACH(slot, old.slots, old.slot_count)
		if (slot->item)
			*slot_of(map, slot->key) = *slot;
}

void *map_find(const struct map *map, uint64_t key)
{
	return map->count ? slot_of(map, key)->item : NULL;
}

void *map_get(struct map *map, uint64_t key, size_t size, struct arena *arena)
{
	void *item = map_find(map, key);

	if (item)
		return item;
	if (2 * map->count >= map->slot_count)
		grow(map, arena);
	item = must_have(arena_alloc(arena, 1, size));
	*slot_of(map, key) = (struct map_slot){ key, item };
	*APPEND(arena, map->items, map->count) = item;
	return item;
}
