/* SPDX-License-Identifier: BSD-3-Clause */
#include "omp/ompt.h"

#include "omp/team.h"
#include "preload/common/base/text.h"
#include "preload/lib/api/gaps.h"
#include "preload/lib/bind/loader.h"
#include "preload/lib/bind/objects.h"

/*
 * The tool for runtimes with OMPT: LLVM's, Intel's and Cray's. Callbacks go on after our
 * destructor, which does no harm, as nothing that they touch is ever freed.
 */

static const struct object *_Atomic runtime_object;

static void thread_begin(int type, ompt_data_t *thread)
{
	if (type == ompt_thread_worker)
		team_adopt_worker();
}

/* The thread has just become one of a league's teams. */
static THREAD_LOCAL bool has_joined_league;

/*
 * LLVM's runtime runs "target nowait" on a team of hidden helper threads, which it starts from a
 * thread of its own and reports like any other. Whose work theirs is cannot be told.
 */
static bool is_hidden_helper_team(const void *codeptr)
{
	const struct object *object;
	const struct thread *thread;

	if (omp_self || !runtime_recording || !(thread = runtime_this_thread()))
		return false;
	object = objects_find((uintptr_t)codeptr);
	return thread->role == THREAD_OTHER && object && object == runtime_object;
}

static struct team *begin_team(unsigned int requested, int flags, const void *codeptr)
{
	/* One byte back lies within the call, and so on the line of the directive. */
	uintptr_t address = codeptr ? (uintptr_t)codeptr - 1 : 0;

	if (UNLIKELY(flags & ompt_parallel_league))
		return league_begin(league_body ?: address, requested);
	/* For each of a league's teams, LLVM's runtime reports a region that the program lacks. */
	if (UNLIKELY(has_joined_league && !codeptr))
		return NULL;
	if (is_hidden_helper_team(codeptr)) {
		gap_report(GAP_OPENMP_HIDDEN_HELPERS);
		return NULL;
	}
	return team_begin(address, 0);
}

static void parallel_begin(ompt_data_t *task, const void *frame, ompt_data_t *parallel,
			   unsigned int requested, int flags, const void *codeptr)
{
	parallel->ptr = team_is_starting ? NULL : begin_team(requested, flags, codeptr);
	team_is_starting = has_joined_league = false;
}

static void parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags,
			 const void *return_address)
{
	struct team *team = parallel->ptr;

	if (team && omp_self && team == omp_self->innermost)
		team_end(team);
	else if (flags & ompt_parallel_league)
		league_end_alone();
}

/* A worker's end is not reported until its next region starts; its last wait has stopped it. */
static void implicit_task(int endpoint, ompt_data_t *parallel, ompt_data_t *task, unsigned int size,
			  unsigned int number, int flags)
{
	struct team *team = endpoint == ompt_scope_begin && parallel ? parallel->ptr : NULL;

	if (UNLIKELY(flags & ompt_task_initial))
		has_joined_league = endpoint == ompt_scope_begin && (team || league_is_alone());
	if (!team)
		return;
	if (team->primary == omp_self)
		team_join_as_primary(team, size);
	else
		team_join_as_worker(team, number);
}

static void sync_region_wait(int kind, int endpoint, ompt_data_t *parallel, ompt_data_t *task,
			     const void *return_address)
{
	bool begins = endpoint == ompt_scope_begin;

	if (!begins && !parallel)
		return; /* the barrier that ends a region */
	omp_set_working(!begins);
}

/* A wait for dependences is reported as a task that is made, and is complete when the wait is. */
static void task_create(ompt_data_t *parent, const void *frame, ompt_data_t *task, int flags,
			int has_dependences, const void *codeptr)
{
	if (flags & ompt_task_taskwait)
		omp_set_working(false);
}

/* A task's data says whether it was suspended within a wait, to which it will then return. */
static void task_schedule(ompt_data_t *prior, int status, ompt_data_t *next)
{
	if (status == ompt_taskwait_complete)
		omp_set_working(true);
	else if (prior && next)
		prior->value = !omp_set_working(!next->value);
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data)
{
	ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");

	if (!set)
		return 0;
	runtime_object = objects_find((uintptr_t)lookup);
	set(ompt_callback_thread_begin, (ompt_callback_t)thread_begin);
	set(ompt_callback_parallel_begin, (ompt_callback_t)parallel_begin);
	set(ompt_callback_parallel_end, (ompt_callback_t)parallel_end);
	set(ompt_callback_implicit_task, (ompt_callback_t)implicit_task);
	set(ompt_callback_task_create, (ompt_callback_t)task_create);
	set(ompt_callback_task_schedule, (ompt_callback_t)task_schedule);
	if (set(ompt_callback_sync_region_wait, (ompt_callback_t)sync_region_wait) !=
	    ompt_set_always)
		omp_note_unseen(OMP_WAITS_UNSEEN);
	return 1;
}

static void finalize(ompt_data_t *data)
{
}

static atomic_bool has_thread_sanitizer;

/* The runtime would go on to load these: the user's tools, or else ThreadSanitizer's. */
static bool runtime_has_a_tool_to_load(void)
{
	const char *libraries = getenv("OMP_TOOL_LIBRARIES");

	return (libraries && *libraries) || has_thread_sanitizer;
}

/* A runtime takes one tool, so we stand aside for the application's. */
static ompt_start_tool_result_t *offer_ours_unless(ompt_start_tool_result_t *other)
{
	static ompt_start_tool_result_t ours = { .initialize = initialize, .finalize = finalize };

	if (!runtime_may_record())
		return other;
	if (!other && !runtime_has_a_tool_to_load())
		return &ours;
	omp_note_unseen(OMP_UNSEEN_FOR_OTHER_TOOL);
	runtime_trigger();
	return other;
}

/* LLVM's runtime has a definition of its own, which calls the next. That has a hook too. */
static ompt_start_tool_result_t *start_tool(unsigned int version, const char *runtime,
					    hook_argument hook)
{
	static THREAD_LOCAL bool is_asking;
	ompt_start_tool_result_t *(*callee)(unsigned int, const char *) = hook_from(hook)->callee;
	ompt_start_tool_result_t *other;

	if (is_asking)
		return callee(version, runtime);
	is_asking = true;
	other = callee(version, runtime);
	is_asking = false;
	return offer_ours_unless(other);
}

static ompt_start_tool_result_t *start_only_tool(unsigned int version, const char *runtime)
{
	return offer_ours_unless(NULL);
}

/* A runtime without a definition has a weak reference, which the loader has left at NULL. */
static bool fill_weak_reference(struct image runtime)
{
	void **first = dynamic_find_slot(&runtime.dynamic, "ompt_start_tool");
	bool all = true;

	if (!first || *first)
		return true;
	FOR_EACH_RELOCATION(relocation, &runtime.dynamic) {
		void **slot = dynamic_slot(&runtime.dynamic, relocation);

		if (slot &&
		    text_equal(dynamic_slot_name(&runtime.dynamic, relocation), "ompt_start_tool"))
			all &= image_store(&runtime, slot, (uintptr_t)start_only_tool);
	}
	image_protect(&runtime);
	return all;
}

static void object_loaded(const struct image *image)
{
	struct library *library;
	bool is_hooked = true;

	if (dynamic_defines(&image->dynamic, "__tsan_init"))
		has_thread_sanitizer = true;
	if (dynamic_defines(&image->dynamic, "ompt_start_tool"))
		is_hooked = (library = library_for(image)) &&
			    hook_definitions(library, "ompt_start_tool", 0, start_tool);
	else if (dynamic_defines(&image->dynamic, "omp_get_thread_num"))
		is_hooked = fill_weak_reference(*image);
	if (!is_hooked)
		gap_report(GAP_OPENMP_NOT_HOOKED);
}

static const struct loader_client ompt_client = { object_loaded };
DEFINE_LOADER_CLIENT(ompt_client);
