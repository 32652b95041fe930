/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The C library's calls that copy, remake or end a process or start a thread, other than exit().
 * They come here only once a recording has begun, but then in its children too.
 */

#include "preload/common/base/text.h"
#include "preload/lib/bind/exports.h"
#include "preload/lib/bind/loader.h"
#include "preload/lib/runtime/lifecycle.h"

/* From Linux 5.6; older headers lack it. */
#ifndef CLONE_NEWTIME
#define CLONE_NEWTIME 0x80
#endif

#define UNSHARE_NEEDS_ONE_THREAD (CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)
#define SETNS_NEEDS_ONE_THREAD (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWTIME)

/*
 * A pinning tool or a tracer that has a pthread_create() of its own must see the program's start
 * routine, and may go past us to the C library's. So with such a tool we hook the C library's, and
 * come after it in any order. Not so with a sanitizer, which has found that before we run.
 */
static bool pthread_create_is_hooked;

static int create_behind_tools(hook_argument hook, pthread_t *handle,
			       const pthread_attr_t *attributes, void *(*routine)(void *),
			       void *argument)
{
	return threads_create(hook_from(hook)->callee, handle, attributes, routine, argument);
}

static void look_for_thread_tools(const struct image *image)
{
	USED_AT_STARTUP static bool has_tool, has_sanitizer, is_decided;
	const char *name = text_base_name(image->info.dlpi_name);
	struct library *libc;

	if (is_decided || !dynamic_defines(&image->dynamic, "pthread_create"))
		return;
	if (!text_starts_with(name, "libc.so") && !text_starts_with(name, "libpthread.so")) {
		has_sanitizer |= dynamic_defines(&image->dynamic, "__interceptor_pthread_create");
		has_tool = true;
		return;
	}
	is_decided = true;
	if (has_tool && !has_sanitizer && (libc = library_for(image)))
		pthread_create_is_hooked =
			hook_definitions(libc, "pthread_create", 0, create_behind_tools);
}

static const struct loader_client thread_tools = { look_for_thread_tools };
DEFINE_LOADER_CLIENT(thread_tools);

int wrapped_pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
			   void *(*routine)(void *), void *argument)
{
	if (pthread_create_is_hooked)
		return NEXT(pthread_create)(handle, attributes, routine, argument);
	return threads_create(NEXT(pthread_create), handle, attributes, routine, argument);
}

int wrapped_thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
	return threads_create_c11(NEXT(thrd_create), handle, routine, argument);
}

/* A fork handler cannot start our threads: the child might then exec or exit in a later one. */
pid_t wrapped_fork(void)
{
	pid_t child = NEXT(fork)();

	if (child == 0)
		lifecycle_watch_child();
	return child;
}

void wrapped__exit(int status)
{
	lifecycle_exit();
	NEXT(_exit)(status);
	__builtin_unreachable();
}

void wrapped__Exit(int status)
{
	lifecycle_exit();
	NEXT(_Exit)(status);
	__builtin_unreachable();
}

int wrapped_unshare(int flags)
{
	struct recording *paused = flags & UNSHARE_NEEDS_ONE_THREAD ? lifecycle_pause() : NULL;
	int result = NEXT(unshare)(flags);

	if (paused)
		lifecycle_resume(paused);
	return result;
}

int wrapped_setns(int fd, int kind)
{
	struct recording *paused =
		kind == 0 || (kind & SETNS_NEEDS_ONE_THREAD) ? lifecycle_pause() : NULL;
	int result = NEXT(setns)(fd, kind);

	if (paused)
		lifecycle_resume(paused);
	return result;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own */
#define CHANGES_CREDENTIALS(name, parameters, arguments) \
	int wrapped_##name parameters                    \
	{                                                \
		int result = NEXT(name) arguments;       \
                                                         \
		if (result == 0)                         \
			lifecycle_credentials_changed(); \
		return result;                           \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
CHANGES_CREDENTIALS(setuid, (uid_t user), (user))
CHANGES_CREDENTIALS(seteuid, (uid_t effective), (effective))
CHANGES_CREDENTIALS(setreuid, (uid_t real, uid_t effective), (real, effective))
CHANGES_CREDENTIALS(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved))
CHANGES_CREDENTIALS(setgid, (gid_t group), (group))
CHANGES_CREDENTIALS(setegid, (gid_t effective), (effective))
CHANGES_CREDENTIALS(setregid, (gid_t real, gid_t effective), (real, effective))
CHANGES_CREDENTIALS(setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved))
/* clang-format on */
