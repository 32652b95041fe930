/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <threads.h>
#include <unistd.h>

/*
 * The functions of the C library that we define too. Unlike MPI's, these have one meaning in every
 * process, so the next definition is certain. Each export is a single jump: to that definition, or,
 * once it is needed, to the wrapper wrapped_NAME(), most of which lib/runtime defines.
 */
/* clang-format off */
#define EXPORTS_FOR_RECORDING(X) \
	X(pthread_create) X(thrd_create) X(fork) X(_exit) X(_Exit) X(unshare) X(setns) \
	X(execl) X(execle) X(execlp) X(execv) X(execve) X(execvp) X(execvpe) X(fexecve) \
	X(setuid) X(seteuid) X(setreuid) X(setresuid) X(setgid) X(setegid) X(setregid) X(setresgid)
/* clang-format on */
#define EXPORTS_FOR_HOOKS(X) X(dladdr) X(dladdr1)
#define EXPORTS(X) EXPORTS_FOR_RECORDING(X) EXPORTS_FOR_HOOKS(X)

#define EXPORT_ID(name) EXPORT_##name,
enum export_id {
	EXPORTS(EXPORT_ID) EXPORT_COUNT
};

#define DECLARE_WRAPPER(name) __typeof__(name) wrapped_##name;
EXPORTS(DECLARE_WRAPPER)

/* The definition that the program would have called. It needs no thread-local data. */
#define NEXT(name) ((__typeof__(name) *)export_next(EXPORT_##name))
void *export_next(enum export_id id);

/* At start-up: sends every call straight on. Before that, calls go through the wrappers. */
void exports_stand_by(void);

void exports_wrap_for_recording(void);
void exports_wrap_for_hooks(void);
