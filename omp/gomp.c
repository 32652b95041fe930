/* SPDX-License-Identifier: BSD-3-Clause */
#include "omp/gomp_library.h"
#include "omp/gomp_tasks.h"
#include "omp/team.h"
#include "preload/lib/bind/arguments.h"

/* GCC's runtime has no OMPT, so we wrap the calls that the compiler makes to it. */

/* In its entry point, a team's arguments stay in registers: a third less on an empty region. */
#define IN_ENTRY_POINT inline __attribute__((always_inline))

/* That of the last region or task that this thread had to do with. */
static THREAD_LOCAL const struct gomp_library *current_library;

static void *function_in(const struct gomp_library *library, enum gomp_function function)
{
	if (LIKELY(library && library->functions[function]))
		return library->functions[function];
	return gomp_function_anywhere(function);
}

static IN_ENTRY_POINT word call(const struct gomp_library *library, enum gomp_function function,
				const word *arguments)
{
	void *next = function_in(library, function);

	return next ? call_with_words(next, arguments) : 0;
}

/*
 * The code can be our own: a body that ends in a wait jumps to it, to return to us, and a runtime
 * may hand our stand-in for a body on from one of its entry points to another.
 */
static const struct gomp_library *library_of(uintptr_t code)
{
	return gomp_library_of(code) ?: current_library;
}

static void run_share(void *data)
{
	struct team *team = data;
	const struct gomp_library *library = current_library = team->start.library;

	if (team->primary == omp_self) {
		team_is_starting = false;
		team_join_as_primary(team, library->team_size());
	} else {
		team_join_as_worker(team, library->thread_number());
	}
	team->start.body(team->start.data);
	omp_set_working(false);
}

/* Begins a team and has the runtime run the body through run_share(). NULL if not recorded. */
static IN_ENTRY_POINT struct team *divert(const struct gomp_library *library,
					  enum gomp_function function, word *arguments,
					  uintptr_t return_address)
{
	/* With no data on its stack, the starter may have jumped to us and not be returned to. */
	uintptr_t starter = arguments[1] ? return_address - 1 : 0;
	bool is_new = library && arguments[0] != (word)run_share;
	struct team *team = is_new ? team_begin(arguments[0], starter) : NULL;

	current_library = library;
	if (!team)
		return NULL;
	if (function == FUNCTION_GOMP_parallel_reductions && arguments[1])
		team->start.reductions = *(void **)arguments[1];
	UPDATE(team->start.body, (gomp_body)arguments[0]);
	UPDATE(team->start.data, (void *)arguments[1]);
	UPDATE(team->start.library, library);
	team->is_forked = false;
	arguments[0] = (word)run_share;
	arguments[1] = (word)team;
	team_is_starting = true;
	return team;
}

static IN_ENTRY_POINT word wrap_TEAM(enum gomp_function function, word *arguments,
				     uintptr_t return_address)
{
	const struct gomp_library *outer = current_library;
	const struct gomp_library *library = library_of(arguments[0]);
	struct team *team = divert(library, function, arguments, return_address);
	word result = call(library, function, arguments);

	if (team)
		team_end(team);
	current_library = outer ?: library;
	return result;
}

static word wrap_FORK(enum gomp_function function, word *arguments, uintptr_t return_address)
{
	const struct gomp_library *library = library_of(arguments[0]);
	struct team *team = divert(library, function, arguments, return_address);

	call(library, function, arguments);
	if (team) {
		team_is_starting = false;
		team->is_forked = true;
		team_join_as_primary(team, library->team_size());
	}
	return 0;
}

static word wrap_JOIN(enum gomp_function function, word *arguments, uintptr_t return_address)
{
	struct team *team = omp_self ? omp_self->innermost : NULL;

	if (!team || !team->is_forked)
		return call(library_of(return_address), function, arguments);
	team->is_forked = false;
	omp_set_working(false);
	call(team->start.library, function, arguments);
	team_end(team);
	return 0;
}

static word wrap_WAIT(enum gomp_function function, word *arguments, uintptr_t return_address)
{
	const struct gomp_library *library = library_of(return_address);
	bool was_working = omp_set_working(false);
	word result = call(library, function, arguments);

	omp_set_working(was_working);
	return result;
}

/* A task loop waits for its tasks. A single task waits at most for those that it depends on. */
static word wrap_TASK(enum gomp_function function, word *arguments, uintptr_t return_address)
{
	const struct gomp_library *library = library_of(arguments[0]);
	gomp_body body = (gomp_body)arguments[0];
	gomp_body timed = in_parallel_region ? gomp_timed_task(body) : body;
	bool waits = function != FUNCTION_GOMP_task && timed != body;
	bool was_working = waits && omp_set_working(false);

	arguments[0] = (word)timed;
	call(library, function, arguments);
	if (was_working)
		omp_set_working(true);
	return 0;
}

#define ENTRY(kind, name, n)                                                \
	EXPORT word name(PARAMETERS(n));                                    \
	word name(PARAMETERS(n))                                            \
	{                                                                   \
		word arguments[ARGUMENTS_MAX] = { ARGUMENTS(n) };           \
                                                                            \
		return wrap_##kind(FUNCTION_##name, arguments,              \
				   (uintptr_t)__builtin_return_address(0)); \
	}
#include "omp/gomp.def"
