/* SPDX-License-Identifier: BSD-3-Clause */
/* The exec family. The record is written out, and the next program is told to go on with it. */

#include <alloca.h>
#include <stdarg.h>

#include "preload/common/base/text.h"
#include "preload/lib/bind/exports.h"
#include "preload/lib/runtime/lifecycle.h"

struct exec_call {
	int (*exec)(const char *, char *const[], char *const[]); /* NULL for fexecve() */
	const char *file;
	int fd;
	char *const *argv;
	char *const *envp;
	/* The variant without an environment, if that is what was called. */
	int (*plain)(const char *, char *const[]);
};

static int call_exec(const struct exec_call *call, char *const envp[])
{
	if (call->plain && envp == call->envp)
		return call->plain(call->file, call->argv);
	return call->exec ? call->exec(call->file, call->argv, envp)
			  : NEXT(fexecve)(call->fd, call->argv, envp);
}

/* Out of line, so that a child without a record has no use for its stack or its canary. */
static __attribute__((noinline)) int exec_and_continue(const struct exec_call *call)
{
	char variable[CONTINUATION_BYTES], *const *envp = call->envp, **longer;
	bool is_preloaded = false;
	size_t count = 0;

	for (; envp && envp[count]; count++)
		is_preloaded |= text_starts_with(envp[count], "LD_PRELOAD=") &&
				strstr(envp[count], "libdramtally");
	if (!lifecycle_before_exec(variable) || !is_preloaded)
		return call_exec(call, envp);
	longer = alloca((count + 2) * sizeof(*longer));
	memcpy(longer, envp, count * sizeof(*longer));
	longer[count] = variable;
	longer[count + 1] = NULL;
	return call_exec(call, longer);
}

static int run_exec(struct exec_call call)
{
	int result;

	if (!lifecycle_is_recording())
		return call_exec(&call, call.envp);
	result = exec_and_continue(&call);
	lifecycle_exec_failed();
	return result;
}

int wrapped_execve(const char *path, char *const argv[], char *const envp[])
{
	return run_exec((struct exec_call){ NEXT(execve), path, -1, argv, envp });
}

int wrapped_execvpe(const char *file, char *const argv[], char *const envp[])
{
	return run_exec((struct exec_call){ NEXT(execvpe), file, -1, argv, envp });
}

int wrapped_fexecve(int fd, char *const argv[], char *const envp[])
{
	return run_exec((struct exec_call){ NULL, NULL, fd, argv, envp });
}

int wrapped_execv(const char *path, char *const argv[])
{
	return run_exec((struct exec_call){ NEXT(execve), path, -1, argv, environ, NEXT(execv) });
}

int wrapped_execvp(const char *file, char *const argv[])
{
	return run_exec((struct exec_call){ NEXT(execvpe), file, -1, argv, environ, NEXT(execvp) });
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
		return wrapped_execve(file, argv, va_arg(rest, char *const *));
	return kind == LIST_WITH_SEARCH ? wrapped_execvp(file, argv) : wrapped_execv(file, argv);
}

#define DEFINE_EXEC_LIST(name, kind)                                 \
	int wrapped_##name(const char *file, const char *first, ...) \
	{                                                            \
		va_list rest;                                        \
		int result;                                          \
                                                                     \
		va_start(rest, first);                               \
		result = exec_list(kind, file, first, rest);         \
		va_end(rest);                                        \
		return result;                                       \
	}

DEFINE_EXEC_LIST(execl, LIST_WITH_PATH)
DEFINE_EXEC_LIST(execlp, LIST_WITH_SEARCH)
DEFINE_EXEC_LIST(execle, LIST_WITH_ENVIRONMENT)
