/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "preload/common/base/clock.h"
#include "preload/lib/libc/kernel.h"

/* Waiting, and a lock. glibc's own would not do: it takes our threads' process to have only one. */

#define NO_DEADLINE UINT64_MAX

/* Waits for the futex to change from "seen". False if the deadline of clock_now() came first. */
static inline bool futex_wait(atomic_uint *futex, unsigned int seen, uint64_t deadline)
{
	struct timespec until = clock_timespec(deadline);

	while (atomic_load(futex) == seen) {
		if (deadline != NO_DEADLINE && clock_now() >= deadline)
			return false;
		KERNEL_CALL(SYS_futex, futex, FUTEX_WAIT_BITSET_PRIVATE, seen,
			    deadline == NO_DEADLINE ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
	}
	return true;
}

static inline void futex_wake(atomic_uint *futex)
{
	KERNEL_CALL(SYS_futex, futex, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* Changes the futex, and wakes whoever waits on it. */
static inline void futex_advance(atomic_uint *futex)
{
	atomic_fetch_add(futex, 1);
	futex_wake(futex);
}

/* Zeroed, it is free. Where a signal handler might want it too, take it only AS_GUEST. */
struct lock {
	atomic_uint state;
};

enum {
	LOCK_FREE,
	LOCK_TAKEN,
	LOCK_AWAITED,
};

static inline void lock_take(struct lock *lock)
{
	unsigned int free = LOCK_FREE;

	if (atomic_compare_exchange_strong(&lock->state, &free, LOCK_TAKEN))
		return;
	while (atomic_exchange(&lock->state, LOCK_AWAITED) != LOCK_FREE)
		futex_wait(&lock->state, LOCK_AWAITED, NO_DEADLINE);
}

static inline void lock_release(struct lock *lock)
{
	if (atomic_exchange(&lock->state, LOCK_FREE) == LOCK_AWAITED)
		futex_wake(&lock->state);
}
