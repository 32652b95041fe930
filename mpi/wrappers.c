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

/* One general wrapper for each number of arguments, so that none reads beyond its caller's. */
#define DEFINE_GENERAL(n)                                                                \
	static __attribute__((noinline)) int wrap_any_##n(WRAPPER_PARAMETERS(n))         \
	{                                                                                \
		return mpi_intercept(hook_from(hook), ARGUMENT_ARRAY(n), WRAPPER_FRAME); \
	}
#define EACH_ARGUMENT_COUNT(X) \
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13)
EACH_ARGUMENT_COUNT(DEFINE_GENERAL)

/* The usual case of mpi_intercept(), with the arguments left in their registers. */
#define DEFINE_INLINE(name, n, ...)                                                            \
	static int wrap_##name(WRAPPER_PARAMETERS(n))                                          \
	{                                                                                      \
		const struct mpi_call call = MPI_CALL_ROW(name, n, __VA_ARGS__);               \
		struct mpi_thread *thread = mpi_caller.ready;                                  \
		struct stopwatch *watch;                                                       \
		uint64_t bytes = 0;                                                            \
		int64_t running;                                                               \
		int result;                                                                    \
                                                                                               \
		if (UNLIKELY(!thread || !find_bytes(thread, call, ARGUMENT_ARRAY(n), &bytes))) \
			return wrap_any_##n(ARGUMENTS(n), hook);                               \
		mpi_caller = (struct mpi_caller){ .frame = WRAPPER_FRAME };                    \
		tally_add(&thread->calls[CALL_##name].count, 1);                               \
		watch = &thread->calls[CALL_##name].time[in_parallel_region];                  \
		running = stopwatch_start(watch, ticks_of_processor());                        \
		END_CALL_ON_UNWINDING();                                                       \
		result = ((int (*)(PARAMETERS(n)))hook_from(hook)->callee)(ARGUMENTS(n));      \
		stopwatch_finish(watch, running, ticks_of_processor());                        \
		if (call.payload != PAYLOAD_NONE && LIKELY(result == 0))                       \
			tally_add(&thread->calls[CALL_##name].bytes, bytes);                   \
		mpi_caller.ready = thread;                                                     \
		return result;                                                                 \
	}
#define DEFINE_SHARED(...)

#define ENTRY(path, ...) DEFINE_##path(__VA_ARGS__)
#include "mpi/calls.def"

/* A table of their addresses would have to be relocated in every process of a site. */
void *mpi_wrapper(enum mpi_call_id id)
{
#define RETURN_INLINE(name)    \
	if (id == CALL_##name) \
		return wrap_##name;
#define RETURN_SHARED(name)
#define ENTRY(path, name, ...) RETURN_##path(name)
#include "mpi/calls.def"

#define RETURN_GENERAL(n)                                           \
	if (id < CALL_COUNT && mpi_calls[id].argument_count == (n)) \
		return wrap_any_##n;
	EACH_ARGUMENT_COUNT(RETURN_GENERAL)
	return NULL;
}
