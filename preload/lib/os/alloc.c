/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/os/alloc.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "preload/common/base/macro.h"

#define CACHE_LINE 64
#define BLOCK_BYTES ((size_t)64 << 10)

struct block {
	atomic_size_t used;
	alignas(CACHE_LINE) char data[BLOCK_BYTES - CACHE_LINE];
};

/* Every process needs a little, and this saves it a system call. */
static struct block first_block;
USED_AT_STARTUP static struct block *_Atomic current = &first_block;

static void *map(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

void *alloc_forever(size_t size)
{
	size_t alignment = size >= CACHE_LINE ? CACHE_LINE : alignof(max_align_t);

	size = roundup(size, alignment);
	if (size > BLOCK_BYTES / 4)
		return map(size);
	for (;;) {
		struct block *block = current, *fresh;
		size_t used = block->used, start = roundup(used, alignment);

		if (start + size <= sizeof(block->data)) {
			if (atomic_compare_exchange_weak(&block->used, &used, start + size))
				return block->data + start;
			continue;
		}
		fresh = map(sizeof(*fresh));
		if (!fresh)
			return NULL;
		if (!atomic_compare_exchange_strong(&current, &block, fresh))
			munmap(fresh, sizeof(*fresh));
	}
}

char *alloc_text(const char *text)
{
	size_t size = strlen(text) + 1;
	char *copy = alloc_forever(size);

	return copy ? memcpy(copy, text, size) : NULL;
}
