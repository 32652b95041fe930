/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/os/futex.h"

/*
 * A thread of ours. It is made by the system call, and not by pthread_create(), so neither glibc
 * nor another preloaded tool knows of it. It has no malloc arena and no copy of the program's
 * thread-local data, and every signal is blocked in it. It must call nothing outside this library.
 */
struct own_thread {
	const char *name;
	void (*main)(void *argument);
	void *argument;

	bool started;
	pid_t tid;
	atomic_uint ended;
	atomic_uint credentials_version;
	struct own_mapping {
		char *start;
		size_t size;
	} stack, storage[2];
};

/* 0 or -errno. */
int own_thread_start(struct own_thread *thread, const char *name, void (*main)(void *),
		     void *argument);

/* True once the kernel has let go of it, or if it never started. */
bool own_thread_join(struct own_thread *thread, uint64_t deadline);

/* On the thread itself, whenever it wakes: takes on the application's new user and groups. */
void own_thread_follow_credentials(struct own_thread *thread);

/* Waits until it has, but not past the deadline. */
void own_thread_await_credentials(struct own_thread *thread, uint64_t deadline);

static inline bool own_thread_is_running(const struct own_thread *thread)
{
	return thread->started && !thread->ended;
}
