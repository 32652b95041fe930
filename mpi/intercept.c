/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/intercept.h"

#include "mpi/fortran.h"
#include "mpi/handles.h"
#include "preload/lib/api/gaps.h"

#define STARTS_WATCHED 64

/* Of the unwinder's interface, in the Itanium C++ ABI. */
#define UA_CLEANUP_PHASE 2
#define URC_CONTINUE_UNWIND 8

THREAD_LOCAL struct mpi_caller mpi_caller;

/* The thread's outermost call has ended, or may, without returning to its wrapper. */
static void end_call(void)
{
	struct mpi_thread *thread = mpi_caller.frame ? mpi_thread_find() : NULL;

	if (thread)
		mpi_thread_stop_clocks(thread);
	mpi_caller = (struct mpi_caller){ 0 };
}

int mpi_personality(int version, int actions);

__attribute__((used)) int mpi_personality(int version, int actions)
{
	if (actions & UA_CLEANUP_PHASE)
		end_call();
	return URC_CONTINUE_UNWIND;
}

/* Nothing would tell us if it were left by longjmp(), so the call ends as the handler begins. */
static void run_error_handler(WRAPPER_PARAMETERS(6))
{
	void (*handler)(word, word, ...) = hook_from(hook)->callee;
	struct mpi_caller within = mpi_caller;

	end_call();
	handler(ARGUMENTS(6));
	mpi_caller = within;
}

word mpi_wrap_error_handler(word handler)
{
	return (word)hook_callback((void *)handler, run_error_handler);
}

/* A nested call lies deeper in the stack. If this one does not, longjmp() has left the last. */
static bool is_nested(uintptr_t frame)
{
	if (mpi_caller.ready || !mpi_caller.frame)
		return false;
	if (frame < mpi_caller.frame)
		return true;
	gap_report(GAP_MPI_CALL_ABANDONED);
	end_call();
	return false;
}

int mpi_forward_quietly(const struct hook *hook, const word *arguments, uintptr_t frame)
{
	struct mpi_caller outside;
	int result;

	if (is_nested(frame))
		return (int)call_with_words(hook->callee, arguments);
	outside = mpi_caller;
	mpi_caller = (struct mpi_caller){ .frame = frame };
	END_CALL_ON_UNWINDING();
	result = (int)call_with_words(hook->callee, arguments);
	mpi_caller = outside;
	return result;
}

static int forward_timed(struct call_tally *tally, const struct hook *hook, const word *arguments)
{
	struct stopwatch *watch = &tally->time[in_parallel_region];
	int result;

	tally_add(&tally->count, 1);
	stopwatch_start(watch, ticks_now());
	END_CALL_ON_UNWINDING();
	result = (int)call_with_words(hook->callee, arguments);
	stopwatch_stop(watch, ticks_now());
	return result;
}

/* Open MPI swaps the request of a buffered send that is still under way for a new one. */
static int start_requests(struct call_tally *tally, const struct hook *hook, const word *arguments)
{
	enum mpi_call_id id = hook->function;
	word requests = id == CALL_Start ? arguments[0] : arguments[1];
	int count = !requests ? 0 : id == CALL_Start ? 1 : (int)arguments[0];
	word before[STARTS_WATCHED];
	int result;

	for (int i = 0; i < count && i < STARTS_WATCHED; i++)
		before[i] = mpi_handle_at(requests, i);
	result = forward_timed(tally, hook, arguments);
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

static int record(struct mpi_thread *thread, struct call_tally *tally, const struct hook *hook,
		  const word *arguments)
{
	const struct mpi_call *call = &mpi_calls[hook->function];
	uint64_t began = datatypes_now(), bytes;
	int result;

	if (!mpi_abi_is_known())
		return forward_timed(tally, hook, arguments);
	if (call->flags & CALL_STARTS)
		return start_requests(tally, hook, arguments);
	if ((call->flags & CALL_FREES_REQUEST) && arguments[0])
		persistent_forget(mpi_handle_at(arguments[0], 0));

	result = forward_timed(tally, hook, arguments);
	if (result != 0)
		return result;
	bytes = mpi_bytes_sent(thread, call, arguments, began);
	if (call->flags & CALL_PERSISTENT)
		persistent_remember(mpi_handle_at(arguments[call->argument_count - 1], 0), bytes);
	else
		tally_add(&tally->bytes, bytes);
	return 0;
}

int mpi_intercept(const struct hook *hook, const word *arguments, uintptr_t frame,
		  uintptr_t return_address)
{
	uintptr_t from = mpi_take_site(hook->function, return_address);
	struct mpi_thread *thread = mpi_caller.ready;
	struct call_site *site;
	int result;

	if (!thread && (is_nested(frame) || !(thread = mpi_thread_find())))
		return (int)call_with_words(hook->callee, arguments);
	mpi_caller = (struct mpi_caller){ .frame = frame };
	site = mpi_records_sites ? call_sites_find(&thread->sites, from, hook->function) : NULL;
	result = record(thread, site ? &site->tally : &thread->calls[hook->function], hook,
			arguments);
	mpi_caller = (struct mpi_caller){ .ready = ticks_from_processor ? thread : NULL };
	return result;
}
