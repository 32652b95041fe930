/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>

#define FIRST_BLOCK_BYTES ((size_t)64 << 10)
#define DOUBLING_ENDS_AT ((size_t)16 << 20)
#define ALIGNMENT alignof(max_align_t)

struct arena_block {
	struct arena_block *older;
	size_t size;
	size_t used;
	alignas(max_align_t) char data[];
};

static struct arena_block *add_block(struct arena *arena, size_t needed)
{
	size_t usual = arena->block ? MIN(arena->block->size * 2, DOUBLING_ENDS_AT) : 0;
	size_t size = MAX(MAX(usual, FIRST_BLOCK_BYTES), needed + sizeof(struct arena_block));
	struct arena_block *block =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (block == MAP_FAILED)
		return NULL;
	*block = (struct arena_block){ .older = arena->block, .size = size };
	arena->block = block;
	return block;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	struct arena_block *block = arena->block;
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
		return NULL;
	bytes = roundup(bytes, ALIGNMENT);
	if (!block || block->size - sizeof(*block) - block->used < bytes)
		block = add_block(arena, bytes);
	if (!block)
		return NULL;
	block->used += bytes;
	return block->data + block->used - bytes;
}

/* The room is the count rounded up to a power of two, so it need not be stored. */
void *arena_make_room(struct arena *arena, void *items, size_t count, size_t size)
{
	void *larger;

	if (count & (count - 1))
		return items;
	larger = arena_alloc(arena, count ? 2 * count : 1, size);
	return larger && count ? memcpy(larger, items, count * size) : larger;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, size, 1);

	return copy && size ? memcpy(copy, data, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	char *copy;

	length = strnlen(text, length);
	copy = arena_alloc(arena, length + 1, 1);
	return copy ? memcpy(copy, text, length) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	char *text;
	int length;

	va_start(arguments, format);
	length = vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
	text = length < 0 ? NULL : arena_alloc(arena, (size_t)length + 1, 1);
	if (!text)
		return NULL;
	va_start(arguments, format);
	vsnprintf(text, (size_t)length + 1, format, arguments);
	va_end(arguments);
	return text;
}

void arena_reset(struct arena *arena)
{
	struct arena_block *kept = arena->block;

	if (!kept)
		return;
	arena->block = kept->older;
	arena_free(arena);
	memset(kept->data, 0, kept->used);
	kept->older = NULL;
	kept->used = 0;
	arena->block = kept;
}

void arena_free(struct arena *arena)
{
	while (arena->block) {
		struct arena_block *block = arena->block;

		arena->block = block->older;
		munmap(block, block->size);
	}
}
