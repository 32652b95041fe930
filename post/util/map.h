/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>

#include "preload/common/support/alloc.h"

/*
 * A hash map from 64-bit keys to items. A name is looked up by its hash. A zeroed struct is empty.
 */
struct map {
	void **items; /* in the order of insertion; an item never moves */
	size_t count;
	struct map_slot *slots;
	size_t slot_count;
};

void *map_find(const struct map *map, uint64_t key);
/* The key's item, which is added, zeroed, if there is none. */
void *map_get(struct map *map, uint64_t key, size_t size, struct arena *arena);

#define MAP_GET(map, key, type, arena) ((type *)map_get(map, key, sizeof(type), arena))

/* NOLINTBEGIN(bugprone-macro-parentheses): "item" is declared here */
#define MAP_FOR_EACH(type, item, map)                                              \
	for (size_t item##_index = 0; item##_index < (map)->count; item##_index++) \
		for (type *item = (map)->items[item##_index]; item; item = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

/* For comparison functions: -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Unlike qsort(), it takes NULL for no items. */
#define SORT(items, count, compare) \
	((count) > 1 ? qsort(items, count, sizeof(*(items)), compare) : (void)0)
