/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/intercept.h"
#include "mpi/weak.h"
#include "preload/lib/os/guest.h"

/* The MPI functions that are not counted, but tell us something: starts, ends and freed types. */

static atomic_bool started;
static atomic_int open_worlds; /* MPI_Init's, and one for each session */
static atomic_bool uses_sessions;

/* Whatever MPI or another tool calls from within is then passed through. */
static int forward_quietly(void *_Atomic *next, const char *name, const word *arguments)
{
	struct mpi_caller outside = mpi_caller;
	int result;

	mpi_caller = (struct mpi_caller){ .frame = UINTPTR_MAX };
	result = mpi_forward(next, name, arguments);
	mpi_caller = outside;
	return result;
}

static bool is_nested(void)
{
	return mpi_caller.frame == UINTPTR_MAX;
}

static void announce(bool has_comm_world)
{
	static struct mpi_world world = { .rank = -1 };
	KEEP_ERRNO;

	if (!world.library)
		mpi_abi_recognise(&world);
	if (has_comm_world && mpi_abi_is_known()) {
		world.rank = mpi_comm_rank(mpi_abi.comm_world);
		world.size = mpi_comm_size(mpi_abi.comm_world);
	}
	runtime_mpi_init_returned(&world);
}

static int start(void *_Atomic *next, const char *name, const word *arguments, bool has_comm_world)
{
	bool announces;
	int result;

	/* A program that tests a weak MPI_Init for NULL finds ours, though it has no MPI. */
	if (!runtime_next_symbol(name))
		return MPI_ERROR_NO_FUNCTION;
	mpi_withdraw_missing_functions();
	/* MPI_Init has the rank to add, even if a session has opened the window. */
	announces = !atomic_exchange(&started, true) || has_comm_world;
	if (announces) {
		runtime_add_recorder(RECORDER_MPI, &mpi_recorder);
		runtime_mpi_init_entered();
	}
	result = forward_quietly(next, name, arguments);
	if (result == 0)
		open_worlds++;
	if (announces && result == 0)
		announce(has_comm_world);
	else if (announces)
		runtime_mpi_init_returned(NULL);
	return result;
}

static int init(void *_Atomic *next, const char *name, const word *arguments)
{
	return is_nested() ? mpi_forward(next, name, arguments)
			   : start(next, name, arguments, true);
}

static int finalize(void *_Atomic *next, const char *name, const word *arguments)
{
	bool last;
	int result;

	if (is_nested() || open_worlds == 0)
		return mpi_forward(next, name, arguments);
	last = --open_worlds == 0;
	if (last)
		runtime_mpi_finalize_entered();
	result = forward_quietly(next, name, arguments);
	if (last)
		runtime_mpi_finalize_returned();
	return result;
}

/* Another session may follow the last one, so only the exit shows that MPI has ended. */
static void finalize_at_exit(void)
{
	if (open_worlds > 0 || !runtime_recording)
		return;
	runtime_mpi_finalize_entered();
	runtime_mpi_finalize_returned();
}

static int session_init(void *_Atomic *next, const char *name, const word *arguments)
{
	int result;

	if (is_nested())
		return mpi_forward(next, name, arguments);
	result = start(next, name, arguments, false);
	if (result == 0 && !atomic_exchange(&uses_sessions, true))
		atexit(finalize_at_exit);
	return result;
}

static int session_finalize(void *_Atomic *next, const char *name, const word *arguments)
{
	bool counts = !is_nested();
	int result = forward_quietly(next, name, arguments);

	if (counts && result == 0)
		open_worlds--;
	return result;
}

static int abort_job(void *_Atomic *next, const char *name, const word *arguments)
{
	if (!is_nested() && started)
		runtime_mpi_abort_entered();
	return forward_quietly(next, name, arguments);
}

static int type_free(void *_Atomic *next, const char *name, const word *arguments)
{
	if (mpi_abi_is_known() && arguments[0])
		mpi_forget_type(mpi_handle_at(arguments[0], 0));
	return mpi_forward(next, name, arguments);
}

/* This is mpi4py's first call when it is loaded into a program that has initialised MPI. */
static int set_errhandler(void *_Atomic *next, const char *name, const word *arguments)
{
	mpi_withdraw_missing_functions();
	return mpi_forward(next, name, arguments);
}

#define HANDLED_BY(prefix, name, n, function)                                               \
	{                                                                                   \
		static void *_Atomic next;                                                  \
                                                                                            \
		return function(&next, mpi_name("PMPI_" #name, prefix), ARGUMENT_ARRAY(n)); \
	}

/* clang-format off */
DEFINE_BOTH_NAMES(Init, 2, HANDLED_BY, init)
DEFINE_BOTH_NAMES(Init_thread, 4, HANDLED_BY, init)
DEFINE_BOTH_NAMES(Finalize, 0, HANDLED_BY, finalize)
DEFINE_BOTH_NAMES(Session_init, 3, HANDLED_BY, session_init)
DEFINE_BOTH_NAMES(Session_finalize, 1, HANDLED_BY, session_finalize)
DEFINE_BOTH_NAMES(Abort, 2, HANDLED_BY, abort_job)
DEFINE_BOTH_NAMES(Type_free, 1, HANDLED_BY, type_free)
DEFINE_BOTH_NAMES(Comm_set_errhandler, 2, HANDLED_BY, set_errhandler)
/* clang-format on */
