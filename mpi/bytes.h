/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "mpi/abi.h"
#include "mpi/recorder.h"

/*
 * The bytes that a call took from this rank's send buffer. Ask only once the call has succeeded,
 * which proves its handles valid. Arguments that MPI ignores on this rank are ignored here too.
 */
uint64_t mpi_bytes_sent(struct mpi_thread *thread, const struct mpi_call *call,
			const word *arguments);

uint64_t mpi_cache_type(struct cached_type *cached, word handle);

/*
 * With an unknown MPI every handle is 0, and finds the size 0 in the cache. With a count of 0 the
 * type may be null.
 */
static inline uint64_t mpi_bytes_of(struct mpi_thread *thread, int64_t count, word type)
{
	word handle = mpi_handle(type);
	struct cached_type *cached = mpi_cached_type(thread, handle);

	if (UNLIKELY(PEEK(cached->handle) != handle))
		return count > 0 ? count * mpi_cache_type(cached, handle) : 0;
	return count * cached->size;
}
