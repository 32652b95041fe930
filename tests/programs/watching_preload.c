/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Another tool in LD_PRELOAD. Like an I/O logger or an allocation tracer, it counts calls of the C
 * library; like a pinning tool, it numbers the threads as they are made. It prints all at the end.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* clang-format off */
#define WATCHED(X) \
	X(open) X(open64) X(openat) X(read) X(write) X(pread) X(pwrite) X(pwrite64) X(close) \
	X(mkdir) X(rename) X(unlink) X(flock) X(fcntl) X(ftruncate) X(mmap) X(munmap) X(mprotect) \
	X(socket) X(connect) X(poll) X(clock_gettime) X(nanosleep) X(sched_getaffinity) X(getenv) \
	X(sigaction) X(syscall) X(strtol)
/* clang-format on */

/* None has more than six arguments, or any of floating point. */
#define WATCH(name)                                                                         \
	static atomic_int calls_of_##name;                                                  \
	long watched_##name(long a, long b, long c, long d, long e, long f) __asm__(#name); \
	long watched_##name(long a, long b, long c, long d, long e, long f)                 \
	{                                                                                   \
		calls_of_##name++;                                                          \
		return ((long (*)(long, ...))dlsym(RTLD_NEXT, #name))(a, b, c, d, e, f);    \
	}
WATCHED(WATCH)

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
		   void *argument)
{
	static atomic_int made;
	__typeof__(pthread_create) *next = dlsym(RTLD_NEXT, "pthread_create");
	Dl_info info;

	if (dladdr(routine, &info))
		printf("thread %d starts in %s\n", ++made, strrchr(info.dli_fname, '/') + 1);
	return next(thread, attributes, routine, argument);
}

__attribute__((destructor)) static void print_counts(void)
{
#define PRINT(name) printf("%s %d\n", #name, calls_of_##name);
	WATCHED(PRINT)
}
