/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Manners for code that runs on one of the application's threads. */

static inline void restore_errno(const int *saved)
{
	errno = *saved;
}

static inline void restore_cancellation(const int *state)
{
	pthread_setcancelstate(*state, NULL);
}

static inline int hold_cancellation(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}

/* Each lasts to the end of the scope. */
#define KEEP_ERRNO __attribute__((cleanup(restore_errno), unused)) const int kept_errno = errno
#define HOLD_CANCELLATION \
	__attribute__((cleanup(restore_cancellation), unused)) const int held = hold_cancellation()

/* glibc has gettid() and tgkill() only from 2.30. */

static inline pid_t thread_id(void)
{
	return (pid_t)syscall(SYS_gettid);
}

static inline int thread_exists(pid_t tid)
{
	return syscall(SYS_tgkill, getpid(), tid, 0) == 0;
}
