/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "mpi/call_sites.h"

/* Each thread keeps its own tallies, so no call takes a lock under MPI_THREAD_MULTIPLE. */

#define TYPE_CACHE_BITS 6

struct cached_type {
	_Atomic word handle;
	uint64_t size;
};

struct mpi_thread {
	struct cached_type types[1 << TYPE_CACHE_BITS];
	struct mpi_thread *next;
	struct window_time time[2]; /* the sampler's, by in_parallel_region */
	struct call_tally calls[CALL_COUNT];
	struct call_sites sites; /* its pages stay untouched unless mpi_records_sites is set */
};

extern const struct recorder mpi_recorder;

/* Set before any call is recorded. */
extern bool mpi_records_sites;

/* The bytes of some call could not be told, and so the report gives none. */
extern atomic_bool mpi_bytes_were_lost;

/* The calling thread's tallies, or NULL if its calls are not recorded. */
struct mpi_thread *mpi_thread_find(void);

/* For when a call has ended without returning to its wrapper. */
void mpi_thread_stop_clocks(struct mpi_thread *thread);

/* For each object that is loaded. */
void mpi_retire_sites(const struct image *image);

/* With an unknown MPI every handle is 0, and so finds the size 0 in the empty cache. */
static inline struct cached_type *mpi_cached_type(struct mpi_thread *thread, word handle)
{
	return &thread->types[(uint32_t)handle * 0x9e3779b1U >> (32 - TYPE_CACHE_BITS)];
}

/* The handle of a freed datatype comes back, with another size. */
void mpi_uncache_type(word handle);
