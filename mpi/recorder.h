/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "mpi/calls.h"
#include "preload/lib/api/stopwatch.h"

/* Each thread keeps its own tallies, so no call takes a lock under MPI_THREAD_MULTIPLE. */

#define TYPE_CACHE_BITS 6

struct call_tally {
	_Atomic uint64_t count;
	_Atomic uint64_t bytes;
	struct stopwatch time[2]; /* by in_parallel_region */
};

struct cached_type {
	_Atomic word handle;
	uint64_t size;
};

struct mpi_thread {
	struct cached_type types[1 << TYPE_CACHE_BITS];
	struct mpi_thread *next;
	struct window_time time[2]; /* the sampler's, by in_parallel_region */
	struct call_tally calls[CALL_COUNT];
};

extern const struct recorder mpi_recorder;

/* The bytes of some call could not be told, and so the report gives none. */
extern atomic_bool mpi_bytes_were_lost;

/* The calling thread's tallies, or NULL if its calls are not recorded. */
struct mpi_thread *mpi_thread_find(void);

/* For when a call has ended without returning to its wrapper. */
void mpi_thread_stop_clocks(struct mpi_thread *thread);

/* With an unknown MPI every handle is 0, and so finds the size 0 in the empty cache. */
static inline struct cached_type *mpi_cached_type(struct mpi_thread *thread, word handle)
{
	return &thread->types[(uint32_t)handle * 0x9e3779b1U >> (32 - TYPE_CACHE_BITS)];
}

/* The handle of a freed datatype comes back, with another size. */
void mpi_uncache_type(word handle);
