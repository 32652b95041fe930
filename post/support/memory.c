/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/support/memory.h"

#include <string.h>

#include "post/support/message.h"

void *must_have(void *memory)
{
	if (!memory)
		exit(message_failure(
			"out of memory: raise the limit, or give fewer dumps at once"));
	return memory;
}

/* The room is the count rounded up to a power of two, so it need not be stored. */
void *array_make_room(struct arena *arena, void *items, size_t count, size_t size)
{
	void *larger;

	if (count & (count - 1))
		return items;
	larger = must_have(arena_alloc(arena, count ? 2 * count : 1, size));
	return count ? memcpy(larger, items, count * size) : larger;
}
