/* SPDX-License-Identifier: BSD-3-Clause */
#include "omp/ompt.h"

#include <dlfcn.h>

#include "omp/team.h"

/*
 * The tool for runtimes with OMPT: LLVM's, Intel's and Cray's. Callbacks go on after our
 * destructor, which does no harm, as nothing that they touch is ever freed.
 */

static void thread_begin(int type, union tool_data *thread)
{
	if (type == TOOL_THREAD_WORKER)
		team_adopt_worker();
}

static void parallel_begin(union tool_data *task, const void *frame, union tool_data *parallel,
			   unsigned int requested, int flags, const void *return_address)
{
	/* One byte back lies within the call, and so on the line of the directive. */
	uintptr_t address = return_address ? (uintptr_t)return_address - 1 : 0;

	parallel->pointer = team_is_starting ? NULL : team_begin(address, 0);
	team_is_starting = false;
}

static void parallel_end(union tool_data *parallel, union tool_data *task, int flags,
			 const void *return_address)
{
	struct team *team = parallel->pointer;

	if (team && omp_self && team == omp_self->innermost)
		team_end(team);
}

/* A worker's end is not reported until its next region starts; its last wait has stopped it. */
static void implicit_task(int endpoint, union tool_data *parallel, union tool_data *task,
			  unsigned int size, unsigned int number, int flags)
{
	struct team *team = endpoint == TOOL_SCOPE_BEGIN && parallel ? parallel->pointer : NULL;

	if (!team)
		return;
	if (team->primary == omp_self)
		team_join_as_primary(team, size);
	else
		team_join_as_worker(team, number);
}

static void sync_region_wait(int kind, int endpoint, union tool_data *parallel,
			     union tool_data *task, const void *return_address)
{
	bool begins = endpoint == TOOL_SCOPE_BEGIN;

	if (!begins && !parallel)
		return; /* the barrier that ends a region */
	omp_set_working(!begins);
}

/* A task's data says whether it was suspended within a wait, to which it will then return. */
static void task_schedule(union tool_data *prior, int status, union tool_data *next)
{
	if (prior && next)
		prior->value = !omp_set_working(!next->value);
}

static int initialize(tool_lookup lookup, int device, union tool_data *data)
{
	tool_set_callback set = (tool_set_callback)lookup("ompt_set_callback");

	if (!set)
		return 0;
	set(TOOL_THREAD_BEGIN, (tool_function)thread_begin);
	set(TOOL_PARALLEL_BEGIN, (tool_function)parallel_begin);
	set(TOOL_PARALLEL_END, (tool_function)parallel_end);
	set(TOOL_IMPLICIT_TASK, (tool_function)implicit_task);
	set(TOOL_TASK_SCHEDULE, (tool_function)task_schedule);
	if (set(TOOL_SYNC_REGION_WAIT, (tool_function)sync_region_wait) != TOOL_SET_ALWAYS)
		omp_note_blindness(OMP_BLIND_TO_WAITS);
	return 1;
}

static void finalize(union tool_data *data)
{
}

/* The runtime would go on to load these: the user's tools, or else ThreadSanitizer's. */
static bool runtime_has_a_tool_to_load(void)
{
	const char *libraries = getenv("OMP_TOOL_LIBRARIES");
	bool is_sanitized = dlsym(RTLD_DEFAULT, "__tsan_init");

	dlerror();
	return (libraries && *libraries) || is_sanitized;
}

EXPORT struct tool *ompt_start_tool(unsigned int version, const char *runtime);

/* A runtime takes one tool, so we stand aside for the application's. */
struct tool *ompt_start_tool(unsigned int version, const char *runtime)
{
	static struct tool ours = { .initialize = initialize, .finalize = finalize };
	static atomic_bool is_asking;
	struct tool *(*next)(unsigned int, const char *);
	struct tool *other;

	/* LLVM's runtime has a definition of its own, which calls the next: that may be ours. */
	if (atomic_exchange(&is_asking, true))
		return NULL;
	next = runtime_next_symbol("ompt_start_tool");
	other = next ? next(version, runtime) : NULL;
	is_asking = false;
	if (!other && !runtime_has_a_tool_to_load())
		return &ours;
	omp_note_blindness(OMP_BLIND_FOR_OTHER_TOOL);
	runtime_trigger();
	return other;
}
