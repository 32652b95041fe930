/* SPDX-License-Identifier: BSD-3-Clause */
/* What the library does when it is loaded, and when others are. Every process pays for this. */

#include "preload/lib/bind/exports.h"
#include "preload/lib/bind/loader.h"
#include "preload/lib/bind/objects.h"
#include "preload/lib/os/environment.h"
#include "preload/lib/os/guest.h"
#include "preload/lib/os/stderr.h"
#include "preload/lib/runtime/lifecycle.h"

USED_AT_STARTUP static bool has_started, is_ruled_out;

static void follow_loader(void)
{
	if (!hooks_have_stood_down() && loader_catch_up())
		exports_wrap_for_hooks();
}

/* For the program's own objects nobody holds the lock, and another thread may be in dlopen(). */
static void object_starts(const void *code)
{
	const struct object *object = objects_find((uintptr_t)code);

	if (!object || !object->came_with_program)
		follow_loader();
}

static void start_up(void)
{
	KEEP_FLOAT_STATE;

	has_started = true;
	is_ruled_out = origin_is_ruled_out();
	if (is_ruled_out)
		hooks_stand_down();
	else
		environment_remember();
	follow_loader();
	exports_stand_by();
}

/*
 * The start-up code of every program and library calls this, if it is defined, for gprof's sake.
 * That is just when we must look: the object and all that came with it have been relocated, none of
 * their constructors has run, and under dlopen() the loader's lock is held. To wrap dlopen()
 * instead would miss the constructors, and make us the caller whose RUNPATH it searches.
 */
EXPORT void __gmon_start__(void);

void __gmon_start__(void)
{
	if (has_started)
		object_starts(__builtin_return_address(0));
	else if (environ) /* or else the C library has yet to start, and we are called again */
		start_up();
}

/* A program that is built for gprof has its own, which then gets the libraries' calls. */
static void start_gprof(hook_argument hook)
{
	object_starts(__builtin_return_address(0));
	((void (*)(void))hook_from(hook)->callee)();
}

static void look_for_gprof(const struct image *image)
{
	struct library *program;

	if (image_is_program(image) && dynamic_defines(&image->dynamic, "__gmon_start__") &&
	    (program = library_for(image)))
		hook_definitions(program, "__gmon_start__", 0, start_gprof);
}

static const struct loader_client gprof = { look_for_gprof };
DEFINE_LOADER_CLIENT(gprof);

static void process_exits(int status, void *unused)
{
	lifecycle_exit();
}

__attribute__((constructor)) static void library_loaded(int argc, char **argv)
{
	KEEP_FLOAT_STATE;
	struct policy policy;

	if (!has_started)
		start_up();
	if (is_ruled_out || policy_is_sandboxed_helper(argc, argv)) {
		hooks_stand_down();
		continuation_discard();
		return;
	}
	origin_remember(argc, argv);
	stderr_remember();
	pthread_atfork(NULL, NULL, lifecycle_forked);
	/* A destructor or atexit() would run before other libraries', which may end MPI. */
	on_exit(process_exits, NULL);
	at_quick_exit(lifecycle_exit);

	policy = policy_for_program();
	if (continuation_take() && !policy_passes_over_program())
		policy = (struct policy){ POLICY_RECORD };
	lifecycle_follow_policy(policy);
}
