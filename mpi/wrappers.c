/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/intercept.h"

/* The wrappers of mpi/calls.def. tests/bench/mpi-call.bench counts the instructions of one. */

static inline __attribute__((always_inline)) void add_message(struct mpi_thread *thread,
							      enum mpi_call_id id,
							      const struct mpi_call call,
							      const word *arguments)
{
	if (call.payload == PAYLOAD_MESSAGE && (int)arguments[call.rank_at] >= 0)
		tally_add(&thread->calls[id].bytes,
			  mpi_bytes_of(thread, (int)arguments[call.count_at],
				       arguments[call.count_at + 1]));
}

#define SHARED(prefix, name, n, ...)                                                         \
	{                                                                                    \
		return mpi_intercept(CALL_##name, prefix, ARGUMENT_ARRAY(n), WRAPPER_FRAME); \
	}

/* The usual case of mpi_intercept(), with the arguments left in their registers. */
#define INLINE(prefix, name, n, ...)                                                     \
	{                                                                                \
		struct mpi_thread *thread = mpi_caller.ready;                            \
		int (*next)(PARAMETERS(n)) = PEEK(mpi_next[CALL_##name][prefix]);        \
		struct stopwatch *watch;                                                 \
		int64_t running;                                                         \
		int result;                                                              \
                                                                                         \
		if (UNLIKELY(!thread || !next))                                          \
			SHARED(prefix, name, n)                                          \
		mpi_caller.ready = NULL;                                                 \
		mpi_caller.frame = WRAPPER_FRAME;                                        \
		tally_add(&thread->calls[CALL_##name].count, 1);                         \
		watch = &thread->calls[CALL_##name].time[in_parallel_region];            \
		running = stopwatch_start(watch, ticks_of_processor());                  \
		result = next(ARGUMENTS(n));                                             \
		stopwatch_finish(watch, running, ticks_of_processor());                  \
		if (LIKELY(result == 0))                                                 \
			add_message(thread, CALL_##name,                                 \
				    (struct mpi_call)MPI_CALL_ROW(name, n, __VA_ARGS__), \
				    ARGUMENT_ARRAY(n));                                  \
		mpi_caller.ready = thread;                                               \
		return result;                                                           \
	}

#define ENTRY(path, name, n, ...) DEFINE_BOTH_NAMES(name, n, path, __VA_ARGS__)
#include "mpi/calls.def"
