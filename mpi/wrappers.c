/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/fortran.h"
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
	return LIKELY(PEEK(cached->handle) == type);
}

/* NULL if the site is new, or is not in its first slot. */
static inline struct call_tally *find_site(struct mpi_thread *thread, uintptr_t return_address,
					   enum mpi_call_id id)
{
	struct call_site *site = call_site_home(&thread->sites, return_address);

	/* Otherwise GCC keeps the parts of this address in registers of their own, across the call.
	 */
	__asm__("" : "+r"(site));
	return PEEK(site->key) == call_site_key(return_address, id) ? &site->tally : NULL;
}

/* One general wrapper for each number of arguments, so that none reads beyond its caller's. */
#define DEFINE_GENERAL(n)                                                               \
	static __attribute__((noinline)) int wrap_any_##n(WRAPPER_PARAMETERS(n))        \
	{                                                                               \
		return mpi_intercept(hook_from(hook), ARGUMENT_ARRAY(n), WRAPPER_FRAME, \
				     RETURN_ADDRESS);                                   \
	}
#define EACH_ARGUMENT_COUNT(X) \
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13)
EACH_ARGUMENT_COUNT(DEFINE_GENERAL)

/*
 * The usual case of mpi_intercept(), with the arguments left in their registers. What it cannot do
 * goes to the general wrapper, with the site handed on as a Fortran binding would.
 */
#define DEFINE_QUICK(wrapper, with_site, name, n, ...)                                            \
	static int wrapper(WRAPPER_PARAMETERS(n))                                                 \
	{                                                                                         \
		const struct mpi_call call = MPI_CALL_ROW(name, n, __VA_ARGS__);                  \
		uintptr_t from = (with_site) ? mpi_take_site(CALL_##name, RETURN_ADDRESS) : 0;    \
		struct mpi_thread *thread = mpi_caller.ready;                                     \
		struct call_tally *tally;                                                         \
		struct stopwatch *watch;                                                          \
		uint64_t bytes = 0;                                                               \
		int64_t running;                                                                  \
		int result;                                                                       \
                                                                                                  \
		if (UNLIKELY(!thread || !find_bytes(thread, call, ARGUMENT_ARRAY(n), &bytes) ||   \
			     ((with_site) && !(tally = find_site(thread, from, CALL_##name))))) { \
			if (with_site)                                                            \
				mpi_handed_site =                                                 \
					(struct handed_site){ from,                               \
							      HANDED_FUNCTION(CALL_##name) };     \
			return wrap_any_##n(ARGUMENTS(n), hook);                                  \
		}                                                                                 \
		tally = (with_site) ? tally : &thread->calls[CALL_##name];                        \
		mpi_caller = (struct mpi_caller){ .frame = WRAPPER_FRAME };                       \
		tally_add(&tally->count, 1);                                                      \
		watch = &tally->time[in_parallel_region];                                         \
		running = stopwatch_start(watch, ticks_of_processor());                           \
		END_CALL_ON_UNWINDING();                                                          \
		result = ((int (*)(PARAMETERS(n)))hook_from(hook)->callee)(ARGUMENTS(n));         \
		stopwatch_finish(watch, running, ticks_of_processor());                           \
		if (call.payload != PAYLOAD_NONE && LIKELY(result == 0))                          \
			tally_add(&tally->bytes, bytes);                                          \
		mpi_caller.ready = thread;                                                        \
		return result;                                                                    \
	}
#define DEFINE_INLINE(name, ...)                            \
	DEFINE_QUICK(wrap_##name, false, name, __VA_ARGS__) \
	DEFINE_QUICK(wrap_with_site_##name, true, name, __VA_ARGS__)
#define DEFINE_SHARED(...)

#define ENTRY(path, ...) DEFINE_##path(__VA_ARGS__)
#include "mpi/calls.def"

/* A table of their addresses would have to be relocated in every process of a site. */
void *mpi_wrapper(enum mpi_call_id id)
{
#define RETURN_INLINE(name)    \
	if (id == CALL_##name) \
		return mpi_records_sites ? wrap_with_site_##name : wrap_##name;
#define RETURN_SHARED(name)
#define ENTRY(path, name, ...) RETURN_##path(name)
#include "mpi/calls.def"

#define RETURN_GENERAL(n)                                           \
	if (id < CALL_COUNT && mpi_calls[id].argument_count == (n)) \
		return wrap_any_##n;
	EACH_ARGUMENT_COUNT(RETURN_GENERAL)
	return NULL;
}
