/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <pthread.h>

#include "preload/lib/os/futex.h"

/* A thread of ours: every signal is blocked in it, and it is not counted. */
struct own_thread {
	const char *name;
	void (*main)(void *argument);
	void *argument;

	pthread_t handle;
	bool started;
	pid_t tid;
	atomic_uint ended;
};

/* 0 or -errno. */
int own_thread_start(struct own_thread *thread, const char *name, void (*main)(void *),
		     void *argument);

/* True once the kernel has let go of it, or if it never started. */
bool own_thread_join(struct own_thread *thread, uint64_t deadline);
