/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/intercept.h"

#include "mpi/persistent.h"

#define STARTS_WATCHED 64

THREAD_LOCAL struct mpi_caller mpi_caller;
void *_Atomic mpi_next[CALL_COUNT][PREFIX_COUNT];

int mpi_forward(void *_Atomic *next, const char *name, const word *arguments)
{
	void *function = PEEK(*next);

	if (UNLIKELY(!function)) {
		function = runtime_next_symbol(name);
		POKE(*next, function);
	}
	return function ? (int)call_with_words(function, arguments) : MPI_ERROR_NO_FUNCTION;
}

static int forward(enum mpi_call_id id, enum mpi_prefix prefix, const word *arguments)
{
	return mpi_forward(&mpi_next[id][prefix], mpi_name(mpi_calls[id].profiling_name, prefix),
			   arguments);
}

static int forward_timed(struct call_tally *tally, enum mpi_call_id id, enum mpi_prefix prefix,
			 const word *arguments)
{
	struct stopwatch *watch = &tally->time[in_parallel_region];
	int result;

	tally_add(&tally->count, 1);
	stopwatch_start(watch, ticks_now());
	result = forward(id, prefix, arguments);
	stopwatch_stop(watch, ticks_now());
	return result;
}

/* Open MPI swaps the request of a buffered send that is still under way for a new one. */
static int start_requests(struct call_tally *tally, enum mpi_call_id id, enum mpi_prefix prefix,
			  const word *arguments)
{
	word requests = id == CALL_Start ? arguments[0] : arguments[1];
	int count = !requests ? 0 : id == CALL_Start ? 1 : (int)arguments[0];
	word before[STARTS_WATCHED];
	int result;

	for (int i = 0; i < count && i < STARTS_WATCHED; i++)
		before[i] = mpi_handle_at(requests, i);
	result = forward_timed(tally, id, prefix, arguments);
	for (int i = 0; result == 0 && i < count; i++) {
		word request = mpi_handle_at(requests, i);

		if (i < STARTS_WATCHED && request != before[i]) {
			persistent_remember(request, persistent_bytes(before[i]));
			persistent_forget(before[i]);
		}
		tally_add(&tally->bytes, persistent_bytes(request));
	}
	return result;
}

static int record(struct mpi_thread *thread, enum mpi_call_id id, enum mpi_prefix prefix,
		  const word *arguments)
{
	const struct mpi_call *call = &mpi_calls[id];
	struct call_tally *tally = &thread->calls[id];
	uint64_t bytes;
	int result;

	if (!mpi_abi_is_known())
		return forward_timed(tally, id, prefix, arguments);
	if (call->flags & CALL_STARTS)
		return start_requests(tally, id, prefix, arguments);
	if ((call->flags & CALL_FREES_REQUEST) && arguments[0])
		persistent_forget(mpi_handle_at(arguments[0], 0));

	result = forward_timed(tally, id, prefix, arguments);
	if (result != 0)
		return result;
	bytes = mpi_bytes_sent(thread, call, arguments);
	if (call->flags & CALL_PERSISTENT)
		persistent_remember(mpi_handle_at(arguments[call->argument_count - 1], 0), bytes);
	else
		tally_add(&tally->bytes, bytes);
	return 0;
}

int mpi_intercept(enum mpi_call_id id, enum mpi_prefix prefix, const word *arguments,
		  uintptr_t frame)
{
	struct mpi_thread *thread = mpi_caller.ready;
	int result;

	if (!thread) {
		/*
		 * A nested call lies deeper in the stack. If this one does not, an error handler
		 * has left the last by longjmp() or an exception.
		 */
		if (frame < mpi_caller.frame)
			return forward(id, prefix, arguments);
		thread = mpi_thread_find();
		if (!thread)
			return forward(id, prefix, arguments);
		if (mpi_caller.frame)
			mpi_thread_stop_clocks(thread);
	}
	mpi_caller = (struct mpi_caller){ .frame = frame };
	result = record(thread, id, prefix, arguments);
	mpi_caller = (struct mpi_caller){ .ready = ticks_from_processor ? thread : NULL };
	return result;
}
