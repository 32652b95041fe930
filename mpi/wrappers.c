/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/intercept.h"

/* The wrappers of mpi/calls.def. tests/bench/mpi-call.bench counts the instructions of one. */

/* False if the message's type is not in the cache. */
static inline __attribute__((always_inline)) bool find_bytes(struct mpi_thread *thread,
							     const struct mpi_call call,
							     const word *arguments, uint64_t *bytes)
{
	const struct cached_type *cached;
	word type;

	if (call.payload != PAYLOAD_MESSAGE || UNLIKELY((int)arguments[call.rank_at] < 0))
		return true;
	type = mpi_handle(arguments[call.count_at + 1]);
	cached = mpi_cached_type(thread, type);
	*bytes = (uint32_t)arguments[call.count_at] * cached->size;
	return PEEK(cached->handle) == type;
}

#define SHARED(prefix, name, n, ...)                                                         \
	{                                                                                    \
		return mpi_intercept(CALL_##name, prefix, ARGUMENT_ARRAY(n), WRAPPER_FRAME); \
	}

/* The usual case of mpi_intercept(), with the arguments left in their registers. */
#define INLINE(prefix, name, n, ...)                                                \
	{                                                                           \
		const struct mpi_call call = MPI_CALL_ROW(name, n, __VA_ARGS__);    \
		struct mpi_thread *thread = mpi_caller.ready;                       \
		int (*next)(PARAMETERS(n)) = PEEK(mpi_next[CALL_##name][prefix]);   \
		struct stopwatch *watch;                                            \
		uint64_t bytes = 0;                                                 \
		int64_t running;                                                    \
		int result;                                                         \
                                                                                    \
		if (UNLIKELY(!thread || !next ||                                    \
			     !find_bytes(thread, call, ARGUMENT_ARRAY(n), &bytes))) \
			SHARED(prefix, name, n)                                     \
		mpi_caller = (struct mpi_caller){ .frame = WRAPPER_FRAME };         \
		tally_add(&thread->calls[CALL_##name].count, 1);                    \
		watch = &thread->calls[CALL_##name].time[in_parallel_region];       \
		running = stopwatch_start(watch, ticks_of_processor());             \
		result = next(ARGUMENTS(n));                                        \
		stopwatch_finish(watch, running, ticks_of_processor());             \
		if (call.payload != PAYLOAD_NONE && LIKELY(result == 0))            \
			tally_add(&thread->calls[CALL_##name].bytes, bytes);        \
		mpi_caller.ready = thread;                                          \
		return result;                                                      \
	}

#define ENTRY(path, name, n, ...) DEFINE_BOTH_NAMES(name, n, path, __VA_ARGS__)
#include "mpi/calls.def"
