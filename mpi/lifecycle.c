/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Which MPI is recorded, and from when to when.
 *
 * Any number of libraries may define MPI's functions: real MPIs, serial stubs, PMPI tools, layers
 * that translate one ABI to another. All get hooks, which at first lead straight on, except those
 * of the functions that start and end MPI. The library that is recorded is the innermost one that
 * MPI_Init goes through, since only that one is sure to understand the handles that reach it. Its
 * hooks alone are then routed to the wrappers. A stub gives way to a real MPI that starts later.
 */

#include "mpi/fortran.h"
#include "mpi/handles.h"
#include "mpi/intercept.h"
#include "preload/lib/api/gaps.h"
#include "preload/lib/bind/loader.h"

/* The functions that are not counted, but tell us something: X(name, arguments, handler). */
/* clang-format off */
#define STARTS_AND_ENDS(X) \
	X(Init, 2, init) \
	X(Init_thread, 4, init) \
	X(Finalize, 0, finalize) \
	X(Session_init, 3, session_init) \
	X(Session_finalize, 1, session_finalize)
#define WATCHED_ONCE_STARTED(X) \
	X(Abort, 2, abort_job) \
	X(Type_commit, 1, type_commit) \
	X(Type_dup, 2, type_dup) \
	X(Type_free, 1, type_free) \
	X(Errhandler_create, 2, create_errhandler) \
	X(Comm_create_errhandler, 2, create_errhandler) \
	X(File_create_errhandler, 2, create_errhandler) \
	X(Session_create_errhandler, 2, create_errhandler) \
	X(Win_create_errhandler, 2, create_errhandler)
/* clang-format on */
#define WATCHED(X) STARTS_AND_ENDS(X) WATCHED_ONCE_STARTED(X)

/* Their numbers follow those of the counted calls. */
#define WATCHED_ID(name, ...) WATCHED_##name,
enum {
	BEFORE_WATCHED = CALL_COUNT - 1,
	WATCHED(WATCHED_ID)
};

struct watched_call {
	const struct hook *hook;
	const word *arguments;
	uintptr_t frame;
};

static struct {
	const struct library *library; /* NULL before the first start */
	uint64_t serial;
	bool is_real;
	struct mpi_world world;
	atomic_int open_worlds; /* MPI_Init's, and one for each session */
	atomic_bool uses_sessions;
} recorded;

static atomic_uint starts; /* that have succeeded, in any library */
static atomic_uint real_libraries_loaded;

/* The library whose start or end this thread is in. */
static THREAD_LOCAL const struct library *entered;

static void *wrapper_once_started(unsigned int function);
static void *wrapper_until_started(unsigned int function);

/* A stub or a tool has no profiling interface, or only the part that it replaces. */
static bool is_real(const struct dynamic *library)
{
	return dynamic_defines(library, "PMPI_Comm_rank");
}

static bool is_recorded(const struct library *library)
{
	return library->serial == recorded.serial;
}

static int forward(const struct watched_call *call)
{
	return (int)call_with_words(call->hook->callee, call->arguments);
}

static int forward_within_library(const struct watched_call *call)
{
	const struct library *outer = entered;
	int result;

	entered = call->hook->library;
	result = mpi_forward_quietly(call->hook, call->arguments, call->frame);
	entered = outer;
	return result;
}

static void record_library(const struct library *library)
{
	if (recorded.library && is_recorded(recorded.library))
		hooks_route(recorded.library, wrapper_until_started);
	recorded.library = library;
	recorded.serial = library->serial;
	recorded.is_real = is_real(&library->image.dynamic);
	recorded.world = (struct mpi_world){ .rank = -1 };
	recorded.open_worlds = 0;
	mpi_abi_recognise(&library->image, real_libraries_loaded <= 1, &recorded.world);
	mpi_records_sites = runtime_records_functions();
	hooks_route(library, wrapper_once_started);
	if (mpi_records_sites)
		fortran_hand_on_sites();
}

static void announce(bool has_comm_world)
{
	if (has_comm_world && mpi_abi_is_known()) {
		recorded.world.rank = mpi_comm_rank(mpi_abi.comm_world);
		recorded.world.size = mpi_comm_size(mpi_abi.comm_world);
	}
	runtime_mpi_init_returned(&recorded.world);
}

/* Another session may follow the last one, so only the exit shows that MPI has ended. */
static void finalize_at_exit(void)
{
	if (recorded.open_worlds > 0 || !runtime_recording)
		return;
	runtime_mpi_finalize_entered();
	runtime_mpi_finalize_returned();
}

/* Tells the runtime of a start, if that may be one to record. */
static bool enter_start(const struct library *library, bool has_comm_world)
{
	/* MPI_Init has the rank to add, even if a session has opened the window. */
	if (is_recorded(library) && !has_comm_world)
		return false;
	if (recorded.library && !is_recorded(library)) {
		if (recorded.is_real || !is_real(&library->image.dynamic))
			return false;
		runtime_mpi_replaced();
	}
	runtime_add_recorder(RECORDER_MPI, &mpi_recorder);
	runtime_mpi_init_entered();
	return true;
}

static int start(const struct watched_call *call, bool has_comm_world)
{
	const struct library *library = call->hook->library;
	unsigned int starts_before = starts;
	bool announces;
	int result;

	if (entered == library)
		return forward(call);
	announces = enter_start(library, has_comm_world);
	result = forward_within_library(call);
	if (starts != starts_before)
		return result; /* a library further in has seen to it all */
	if (result != 0) {
		if (announces)
			runtime_mpi_init_returned(NULL);
		return result;
	}
	starts++;
	if (announces && !is_recorded(library))
		record_library(library);
	if (announces)
		announce(has_comm_world);
	if (!is_recorded(library)) {
		if (is_real(&library->image.dynamic))
			gap_report(GAP_SECOND_MPI);
		return result;
	}
	recorded.open_worlds++;
	if (!has_comm_world && !atomic_exchange(&recorded.uses_sessions, true))
		atexit(finalize_at_exit);
	return result;
}

static int init(const struct watched_call *call)
{
	return start(call, true);
}

static int session_init(const struct watched_call *call)
{
	return start(call, false);
}

static bool ends_a_world(const struct library *library)
{
	return is_recorded(library) && entered != library && recorded.open_worlds > 0;
}

static int finalize(const struct watched_call *call)
{
	bool is_last = ends_a_world(call->hook->library) && --recorded.open_worlds == 0;
	int result;

	if (is_last)
		runtime_mpi_finalize_entered();
	result = forward_within_library(call);
	if (is_last)
		runtime_mpi_finalize_returned();
	return result;
}

static int session_finalize(const struct watched_call *call)
{
	bool counts = ends_a_world(call->hook->library);
	int result = forward_within_library(call);

	if (counts && result == 0)
		recorded.open_worlds--;
	return result;
}

static int abort_job(const struct watched_call *call)
{
	if (entered != call->hook->library)
		runtime_mpi_abort_entered();
	return forward_within_library(call);
}

/* The call leaves a committed type at this argument. */
static int make_type(const struct watched_call *call, int at)
{
	int result = forward(call);

	if (result == 0 && mpi_abi_is_known()) {
		word type = mpi_handle_at(call->arguments[at], 0);

		datatype_committed(type, mpi_type_size(type));
	}
	return result;
}

static int type_commit(const struct watched_call *call)
{
	return make_type(call, 0);
}

static int type_dup(const struct watched_call *call)
{
	return make_type(call, 1);
}

static int type_free(const struct watched_call *call)
{
	if (mpi_abi_is_known() && call->arguments[0]) {
		datatype_freed(mpi_handle_at(call->arguments[0], 0));
		mpi_uncache_type(mpi_handle_at(call->arguments[0], 0));
	}
	return forward(call);
}

static int create_errhandler(const struct watched_call *call)
{
	word handler = mpi_abi_is_known() ? mpi_wrap_error_handler(call->arguments[0])
					  : call->arguments[0];

	return ((int (*)(word, word))call->hook->callee)(handler, call->arguments[1]);
}

#define DEFINE_WRAPPER(name, n, handler)                                                   \
	static int watch_##name(WRAPPER_PARAMETERS(n))                                     \
	{                                                                                  \
		return handler(&(struct watched_call){ hook_from(hook), ARGUMENT_ARRAY(n), \
						       WRAPPER_FRAME });                   \
	}
WATCHED(DEFINE_WRAPPER)

#define RETURN_WRAPPER(name, ...)       \
	if (function == WATCHED_##name) \
		return watch_##name;

static void *wrapper_until_started(unsigned int function)
{
	STARTS_AND_ENDS(RETURN_WRAPPER)
	return NULL;
}

static void *wrapper_once_started(unsigned int function)
{
	WATCHED(RETURN_WRAPPER)
	return mpi_wrapper(function);
}

static bool hook_both_names(struct library *library, const char *profiling_name,
			    unsigned int function)
{
	void *wrapper = wrapper_until_started(function);
	bool all = hook_definitions(library, profiling_name, function, wrapper);

	return hook_definitions(library, mpi_name(profiling_name), function, wrapper) && all;
}

static bool hook_library(struct library *library)
{
	bool all = true;

#define HOOK(name, ...) all &= hook_both_names(library, "PMPI_" #name, WATCHED_##name);
	WATCHED(HOOK)
	for (int id = 0; id < CALL_COUNT; id++)
		all &= hook_both_names(library, mpi_calls[id].profiling_name, id);
	return all;
}

static bool starts_or_ends_mpi(const struct dynamic *object)
{
#define DEFINES(name, ...) dynamic_defines(object, "MPI_" #name) ||
	return STARTS_AND_ENDS(DEFINES) dynamic_defines(object, "PMPI_Init");
}

static atomic_bool has_library;

static void object_loaded(const struct image *image)
{
	struct library *library;

	mpi_retire_sites(image);
	fortran_hook_bindings(image);
	if (!starts_or_ends_mpi(&image->dynamic))
		return;
	/* The program's own calls of its own functions pass through no table. */
	if (image_is_program(image)) {
		if (is_real(&image->dynamic))
			gap_report(GAP_MPI_IN_PROGRAM);
		return;
	}
	has_library = true;
	real_libraries_loaded += is_real(&image->dynamic);
	library = library_for(image);
	if (!library || !hook_library(library))
		gap_report(GAP_MPI_NOT_HOOKED);
}

static void calls_may_pass(void)
{
	if (has_library)
		gap_report(GAP_MPI_NOT_HOOKED);
}

static const struct loader_client mpi_client = { object_loaded, calls_may_pass };
DEFINE_LOADER_CLIENT(mpi_client);
