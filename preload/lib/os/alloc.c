/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/os/alloc.h"

#include "preload/lib/api/runtime.h"
#include "preload/lib/os/guest.h"

/* Different threads' records must not share a cache line. */
#define CACHE_LINE 64

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct arena arena;

void *runtime_alloc(size_t size)
{
	KEEP_ERRNO;
	size_t alignment = size >= CACHE_LINE ? CACHE_LINE : 1;
	char *memory;

	pthread_mutex_lock(&lock);
	memory = arena_alloc(&arena, roundup(size, alignment) + alignment - 1, 1);
	pthread_mutex_unlock(&lock);
	return memory ? memory + -(uintptr_t)memory % alignment : NULL;
}

void memory_forked(void)
{
	pthread_mutex_init(&lock, NULL);
	arena = (struct arena){ 0 };
}
