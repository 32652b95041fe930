/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stddef.h>

#include "preload/common/base/arena.h"

/*
 * Returns the pointer, or prints "out of memory" and exits if it is NULL. This is for our own
 * programs, which have nothing to save. The library must not use it.
 */
void *must_have(void *memory) __attribute__((returns_nonnull));

#define NEW(arena, type, count) ((type *)must_have(ARENA_NEW(arena, type, count)))
#define FORMAT(arena, ...) ((char *)must_have(arena_printf(arena, __VA_ARGS__)))

/*
 * Adds a zeroed item to an array that has only ever grown this way, and gives its address.
 * Earlier items may move.
 */
#define APPEND(arena, items, count)                                                   \
	((items) = must_have(arena_make_room(arena, items, count, sizeof(*(items)))), \
	 &(items)[(count)++])
