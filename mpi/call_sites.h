/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "mpi/calls.h"
#include "preload/lib/api/stopwatch.h"
#include "preload/lib/bind/objects.h"

/*
 * A thread's tallies by the place that called MPI. Only a process that is sampled keeps them. A
 * call is added either to its site's tally or to its function's, and the sampler sums the two.
 */

#define CALL_SITE_SLOTS 1024
#define CALL_SITES_MAX (CALL_SITE_SLOTS * 3 / 4)
#define CALL_ID_BITS 10

_Static_assert(CALL_COUNT <= 1 << CALL_ID_BITS, "a key has room for a call's id");

struct call_tally {
	_Atomic uint64_t count;
	_Atomic uint64_t bytes;
	struct stopwatch time[2]; /* by in_parallel_region */
};

struct call_site {
	_Alignas(64) struct call_tally tally;
	_Atomic uint64_t key; /* 0 while the slot is free */
	/* The sampler's: where the tally stood when the window opened. */
	uint64_t count_before, bytes_before, ticks_before;
};

struct call_sites {
	struct call_site slots[CALL_SITE_SLOTS];
	/* In the order in which they were met. */
	struct call_site *met[CALL_SITES_MAX];
	struct object *objects[CALL_SITES_MAX];
	_Atomic size_t count;
};

static inline uint64_t call_tally_ticks(const struct call_tally *tally, uint64_t now)
{
	return stopwatch_read(&tally->time[false], now) + stopwatch_read(&tally->time[true], now);
}

/* One place may call several functions, through a pointer. */
static inline uint64_t call_site_key(uintptr_t return_address, enum mpi_call_id id)
{
	return (return_address << CALL_ID_BITS) + id;
}

static inline enum mpi_call_id call_site_function(const struct call_site *site)
{
	return PEEK(site->key) % (1 << CALL_ID_BITS);
}

/* The slot that is tried first. */
static inline struct call_site *call_site_home(struct call_sites *sites, uintptr_t return_address)
{
	return &sites->slots[return_address % CALL_SITE_SLOTS];
}

/* For the thread itself. A new site is added; NULL if there is no room. */
struct call_site *call_sites_find(struct call_sites *sites, uintptr_t return_address,
				  enum mpi_call_id id);

/* A new object lies at these addresses, so calls from there belong to new sites. */
void call_sites_retire(struct call_sites *sites, const struct image *image);

/* These are the sampler's. The second appends to process->call_sites, which must have room. */
void call_sites_begin(struct call_sites *sites, uint64_t now);
void call_sites_describe(struct call_sites *sites, size_t count, struct totals *totals);
