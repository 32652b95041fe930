/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload/common/base/clock.h"

/* Waiting that is safe in a signal handler and is no cancellation point. */

#define NO_DEADLINE UINT64_MAX

/* Waits for the word to change from "seen". False if the deadline of clock_now() came first. */
static inline bool futex_wait(atomic_uint *word, unsigned int seen, uint64_t deadline)
{
	struct timespec until = clock_timespec(deadline);

	while (atomic_load(word) == seen) {
		if (deadline != NO_DEADLINE && clock_now() >= deadline)
			return false;
		syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, seen,
			deadline == NO_DEADLINE ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
	}
	return true;
}

/* Changes the word, and wakes whoever waits on it. */
static inline void futex_advance(atomic_uint *word)
{
	atomic_fetch_add(word, 1);
	syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}
