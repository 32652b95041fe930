/* SPDX-License-Identifier: BSD-3-Clause */
#include "omp/gomp_tasks.h"
#include "omp/team.h"
#include "preload/lib/api/gaps.h"
#include "preload/lib/bind/arguments.h"
#include "preload/lib/bind/loader.h"

/* GCC's runtime has no OMPT, so we wrap the calls that the compiler makes to it. */

/* In its entry point, a team's arguments stay in registers: a third less on an empty region. */
#define IN_ENTRY_POINT inline __attribute__((always_inline))

/* From libgomp's gomp-constants.h. */
#define GOMP_TASK_FLAG_DEPEND 8
#define GOMP_TARGET_FLAG_NOWAIT 1
#define GOMP_DEVICE_HOST_FALLBACK (-2)

enum gomp_function {
#define ENTRY(kind, name, arguments) FUNCTION_##name,
#include "omp/gomp.def"
};

/* A process may have several, as Python's packages bring their own. Each knows only its teams. */
static struct gomp_runtime {
	int (*thread_number)(void);
	int (*team_size)(void);
	int (*device_count)(void); /* may be NULL */
	bool has_ompt;
} runtimes[LIBRARIES_MAX];

static const struct gomp_runtime *runtime_of(const struct hook *hook)
{
	return &runtimes[hook->library->index];
}

static void run_share(void *data)
{
	struct team *team = data;
	const struct gomp_runtime *runtime = team->start.runtime;

	if (team->primary == omp_self) {
		team_is_starting = false;
		team_join_as_primary(team, runtime->team_size());
	} else {
		team_join_as_worker(team, runtime->thread_number());
	}
	team->start.body(team->start.data);
	omp_set_working(false);
}

/* Begins a team and has the runtime run the body through run_share(). NULL if not recorded. */
static IN_ENTRY_POINT struct team *divert(const struct hook *hook, enum gomp_function function,
					  word *arguments, uintptr_t return_address)
{
	/* With no data on its stack, the starter may have jumped to us and not be returned to. */
	uintptr_t starter = arguments[1] ? return_address - 1 : 0;
	/* A runtime may hand our stand-in for a body on from one of its entry points to another. */
	bool is_new = arguments[0] != (word)run_share;
	struct team *team = is_new ? team_begin(arguments[0], starter) : NULL;

	if (!team)
		return NULL;
	if (function == FUNCTION_GOMP_parallel_reductions && arguments[1])
		team->start.reductions = *(void **)arguments[1];
	UPDATE(team->start.body, (gomp_body)arguments[0]);
	UPDATE(team->start.data, (void *)arguments[1]);
	UPDATE(team->start.runtime, runtime_of(hook));
	team->is_forked = false;
	arguments[0] = (word)run_share;
	arguments[1] = (word)team;
	team_is_starting = true;
	return team;
}

static IN_ENTRY_POINT word wrap_TEAM(const struct hook *hook, enum gomp_function function,
				     word *arguments, uintptr_t return_address)
{
	struct team *team = divert(hook, function, arguments, return_address);
	word result = call_with_words(hook->callee, arguments);

	if (team)
		team_end(team);
	return result;
}

/* libgomp runs the teams one after another. LLVM's runtime has threads for them, and OMPT tells. */
static word wrap_LEAGUE(const struct hook *hook, enum gomp_function function, word *arguments,
			uintptr_t return_address)
{
	word result;

	if (runtime_of(hook)->has_ompt)
		league_body = arguments[0];
	else
		league_begin(arguments[0], 1);
	result = call_with_words(hook->callee, arguments);
	league_body = 0;
	league_end_alone();
	return result;
}

static word wrap_FORK(const struct hook *hook, enum gomp_function function, word *arguments,
		      uintptr_t return_address)
{
	struct team *team = divert(hook, function, arguments, return_address);
	word result = call_with_words(hook->callee, arguments);

	if (team) {
		team_is_starting = false;
		team->is_forked = true;
		team_join_as_primary(team, runtime_of(hook)->team_size());
	}
	return result;
}

static word wrap_JOIN(const struct hook *hook, enum gomp_function function, word *arguments,
		      uintptr_t return_address)
{
	struct team *team = omp_self ? omp_self->innermost : NULL;
	word result;

	if (!team || !team->is_forked)
		return call_with_words(hook->callee, arguments);
	team->is_forked = false;
	omp_set_working(false);
	result = call_with_words(hook->callee, arguments);
	team_end(team);
	return result;
}

static word wrap_WAIT(const struct hook *hook, enum gomp_function function, word *arguments,
		      uintptr_t return_address)
{
	bool was_working = omp_set_working(false);
	word result = call_with_words(hook->callee, arguments);

	omp_set_working(was_working);
	return result;
}

/* A call that makes tasks of the body at this argument. One that "may wait" is no work itself. */
static word make_tasks(const struct hook *hook, word *arguments, int at, bool may_wait)
{
	gomp_body body = (gomp_body)arguments[at];
	gomp_body timed = in_parallel_region ? gomp_timed_task(body) : body;
	bool was_working = may_wait && timed != body && omp_set_working(false);
	word result;

	arguments[at] = (word)timed;
	result = call_with_words(hook->callee, arguments);
	if (was_working)
		omp_set_working(true);
	return result;
}

/* A task loop waits for its tasks. A single task waits at most for those that it depends on. */
static word wrap_TASK(const struct hook *hook, enum gomp_function function, word *arguments,
		      uintptr_t return_address)
{
	return make_tasks(hook, arguments, 0,
			  function != FUNCTION_GOMP_task || (arguments[6] & GOMP_TASK_FLAG_DEPEND));
}

/*
 * Without a device, a target region is a task on the host. With one, its body's address is how the
 * runtime finds the device's code, and must stay as it is.
 */
static word wrap_TARGET(const struct hook *hook, enum gomp_function function, word *arguments,
			uintptr_t return_address)
{
	int (*device_count)(void) = runtime_of(hook)->device_count;
	bool is_task = (arguments[6] & GOMP_TARGET_FLAG_NOWAIT) || arguments[7];

	if (!in_parallel_region || !is_task ||
	    ((int)arguments[0] != GOMP_DEVICE_HOST_FALLBACK &&
	     (!device_count || device_count() > 0)))
		return call_with_words(hook->callee, arguments);
	return make_tasks(hook, arguments, 1, true);
}

#define ENTRY(kind, name, n)                                                    \
	static word wrap_##name(WRAPPER_PARAMETERS(n))                          \
	{                                                                       \
		word arguments[ARGUMENTS_MAX] = { ARGUMENTS(n) };               \
                                                                                \
		return wrap_##kind(hook_from(hook), FUNCTION_##name, arguments, \
				   (uintptr_t)__builtin_return_address(0));     \
	}
#include "omp/gomp.def"

static bool hook_runtime(struct library *library)
{
	bool all = true;

#define ENTRY(kind, name, n) all &= hook_definitions(library, #name, FUNCTION_##name, wrap_##name);
#include "omp/gomp.def"
	return all;
}

static atomic_bool has_runtime;

/* A tool that wraps these entry points has no teams of its own, and passes the calls on. */
static void object_loaded(const struct image *image)
{
	const struct dynamic *object = &image->dynamic;
	struct library *library;

	if ((!dynamic_defines(object, "GOMP_parallel") &&
	     !dynamic_defines(object, "GOMP_parallel_start")) ||
	    !dynamic_defines(object, "omp_get_thread_num") ||
	    !dynamic_defines(object, "omp_get_num_threads") || image_is_program(image))
		return;
	has_runtime = true;
	library = library_for(image);
	if (library)
		runtimes[library->index] = (struct gomp_runtime){
			dynamic_find(object, "omp_get_thread_num"),
			dynamic_find(object, "omp_get_num_threads"),
			dynamic_find(object, "omp_get_num_devices"),
			dynamic_defines(object, "ompt_start_tool"),
		};
	if (!library || !hook_runtime(library))
		gap_report(GAP_OPENMP_NOT_HOOKED);
}

static void calls_may_pass(void)
{
	if (has_runtime)
		gap_report(GAP_OPENMP_NOT_HOOKED);
}

static const struct loader_client gomp_client = { object_loaded, calls_may_pass };
DEFINE_LOADER_CLIENT(gomp_client);
