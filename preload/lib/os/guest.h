/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#include "preload/lib/libc/kernel.h"

/* Manners for code that runs on one of the application's threads. Each lasts to the scope's end. */

/* The rounding mode, the traps that are enabled, and the flags that have been raised. */
struct float_state {
	uint64_t control;
	uint64_t status;
};

/* Sets the state that a new process has, and returns the one before. */
struct float_state float_state_reset(void);
void float_state_restore(const struct float_state *state);

/* Has this thread computed with a denormal number, as far as its flags tell? */
bool float_state_met_denormals(void);

/* Our arithmetic neither traps nor leaves a flag. It makes no system call. */
#define KEEP_FLOAT_STATE                                      \
	__attribute__((cleanup(float_state_restore), unused)) \
	const struct float_state kept_float_state = float_state_reset()

/* Blocks signals, and returns those that were not blocked before. */
uint64_t signals_hold(void);
void signals_release(const uint64_t *held);

/*
 * For all that takes a lock or waits for our threads. No signal handler runs meanwhile, so none can
 * fork, exit or longjmp out of the middle of it, and the thread cannot be cancelled.
 */
#define AS_GUEST                                                                        \
	KEEP_FLOAT_STATE;                                                               \
	__attribute__((cleanup(signals_release), unused)) const uint64_t held_signals = \
		signals_hold()

/* When a wait grows long: lets in the held signals that have no handler, so that ^C still works. */
void signals_admit_unhandled(void);

/* glibc has gettid() and tgkill() only from 2.30. */

static inline pid_t thread_id(void)
{
	return (pid_t)KERNEL_CALL(SYS_gettid);
}

static inline bool thread_exists(pid_t tid)
{
	return KERNEL_CALL(SYS_tgkill, getpid(), tid, 0) == 0;
}
