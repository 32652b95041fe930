/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stddef.h>

#include "preload/common/base/macro.h"

/*
 * Memory that is freed all at once. It comes straight from mmap, so the preloaded library never
 * calls an allocator that the application has replaced. A zeroed struct is an empty arena.
 * Not thread-safe.
 */
struct arena {
	struct arena_block *block;
};

/* Zeroed memory, or NULL. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

/*
 * Makes room for one more item in an array that has only ever grown this way. Returns the array,
 * which may have moved, or NULL.
 */
void *arena_make_room(struct arena *arena, void *items, size_t count, size_t size);

void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

/* Frees everything, but keeps the newest block for the next round. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

#define AUTO_ARENA __attribute__((cleanup(arena_free)))
