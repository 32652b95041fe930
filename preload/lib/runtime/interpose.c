/* SPDX-License-Identifier: BSD-3-Clause */
/* The C library's calls that copy, remake or end a process, other than exit(). */

#include <alloca.h>
#include <sched.h>
#include <stdarg.h>

#include "preload/common/base/text.h"
#include "preload/lib/bind/loader.h"
#include "preload/lib/os/guest.h"
#include "preload/lib/runtime/lifecycle.h"

/* From Linux 5.6; older headers lack it. */
#ifndef CLONE_NEWTIME
#define CLONE_NEWTIME 0x80
#endif

#define UNSHARE_NEEDS_ONE_THREAD (CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)
#define SETNS_NEEDS_ONE_THREAD (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWTIME)

#define INTERPOSED(X) \
	X(execve) X(execv) X(execvp) X(execvpe) X(fexecve) X(fork) X(_exit) X(unshare) X(setns)

#define DECLARE(name) USED_AT_STARTUP static __typeof__(name) *next_##name;
INTERPOSED(DECLARE)

/* Done early, since dlsym() is not safe in a signal handler or a child of vfork(). */
__attribute__((constructor(101))) static void find_next_definitions(void)
{
#define FIND(name) next_##name = loader_next_global(#name);
	INTERPOSED(FIND)
}

#define NEXT(name) (next_##name ? next_##name : (find_next_definitions(), next_##name))

struct exec_call {
	int (*exec)(const char *, char *const[], char *const[]);
	const char *file;
	int fd;
	char *const *argv;
};

static int call_exec(const struct exec_call *call, char *const envp[])
{
	return call->exec ? call->exec(call->file, call->argv, envp)
			  : NEXT(fexecve)(call->fd, call->argv, envp);
}

static int exec_with_variable(const struct exec_call *call, char *const envp[], char *variable)
{
	bool is_preloaded = false;
	size_t count = 0;
	char **longer;

	for (; envp && envp[count]; count++)
		is_preloaded |= text_starts_with(envp[count], "LD_PRELOAD=") &&
				strstr(envp[count], "libdramtally");
	if (!is_preloaded)
		return call_exec(call, envp);
	longer = alloca((count + 2) * sizeof(*longer));
	memcpy(longer, envp, count * sizeof(*longer));
	longer[count] = variable;
	longer[count + 1] = NULL;
	return call_exec(call, longer);
}

/* "plain" is the variant without an environment, if that is what was called. */
static int run_exec(struct exec_call call, char *const envp[],
		    int (*plain)(const char *, char *const[]))
{
	char variable[CONTINUATION_BYTES];
	int result;

	if (lifecycle_before_exec(variable))
		result = exec_with_variable(&call, envp, variable);
	else
		result = plain ? plain(call.file, call.argv) : call_exec(&call, envp);
	lifecycle_exec_failed();
	return result;
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
	return run_exec((struct exec_call){ NEXT(execve), path, -1, argv }, envp, NULL);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return run_exec((struct exec_call){ NEXT(execvpe), file, -1, argv }, envp, NULL);
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
	return run_exec((struct exec_call){ NULL, NULL, fd, argv }, envp, NULL);
}

EXPORT int execv(const char *path, char *const argv[])
{
	return run_exec((struct exec_call){ NEXT(execve), path, -1, argv }, environ, NEXT(execv));
}

EXPORT int execvp(const char *file, char *const argv[])
{
	return run_exec((struct exec_call){ NEXT(execvpe), file, -1, argv }, environ, NEXT(execvp));
}

enum list_kind {
	LIST_WITH_PATH,
	LIST_WITH_SEARCH,
	LIST_WITH_ENVIRONMENT,
};

static int exec_list(enum list_kind kind, const char *file, const char *first, va_list rest)
{
	size_t count = 1;
	va_list counting;
	char **argv;

	va_copy(counting, rest);
	for (const char *argument = first; argument; argument = va_arg(counting, const char *))
		count++;
	va_end(counting);
	argv = alloca(count * sizeof(*argv));
	argv[0] = (char *)first;
	for (size_t i = 1; i < count; i++)
		argv[i] = va_arg(rest, char *);
	if (kind == LIST_WITH_ENVIRONMENT)
		return execve(file, argv, va_arg(rest, char *const *));
	return kind == LIST_WITH_SEARCH ? execvp(file, argv) : execv(file, argv);
}

#define DEFINE_EXEC_LIST(name, kind)                              \
	EXPORT int name(const char *file, const char *first, ...) \
	{                                                         \
		va_list rest;                                     \
		int result;                                       \
                                                                  \
		va_start(rest, first);                            \
		result = exec_list(kind, file, first, rest);      \
		va_end(rest);                                     \
		return result;                                    \
	}

DEFINE_EXEC_LIST(execl, LIST_WITH_PATH)
DEFINE_EXEC_LIST(execlp, LIST_WITH_SEARCH)
DEFINE_EXEC_LIST(execle, LIST_WITH_ENVIRONMENT)

/* A fork handler cannot start our threads: a later one may have yet to unlock the heap. */
EXPORT pid_t fork(void)
{
	pid_t child = NEXT(fork)();

	if (child == 0)
		lifecycle_watch_child();
	return child;
}

EXPORT void _exit(int status)
{
	lifecycle_exit();
	NEXT(_exit)(status);
	__builtin_unreachable();
}

EXPORT void _Exit(int status)
{
	_exit(status);
}

EXPORT int unshare(int flags)
{
	bool is_paused = (flags & UNSHARE_NEEDS_ONE_THREAD) && lifecycle_pause();
	int result = NEXT(unshare)(flags);

	if (is_paused)
		lifecycle_resume();
	return result;
}

EXPORT int setns(int fd, int kind)
{
	bool is_paused = (kind == 0 || (kind & SETNS_NEEDS_ONE_THREAD)) && lifecycle_pause();
	int result = NEXT(setns)(fd, kind);

	if (is_paused)
		lifecycle_resume();
	return result;
}
