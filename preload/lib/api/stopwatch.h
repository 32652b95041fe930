/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdatomic.h>

#include "preload/lib/api/runtime.h"
#include "preload/lib/os/alloc.h"
#include "preload/lib/os/ticks.h"

/*
 * What recorders are made of: counts and times that one of the application's threads keeps with
 * plain loads and stores, and that the sampler reads meanwhile.
 */

#define PEEK(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define POKE(variable, value) atomic_store_explicit(&(variable), value, memory_order_relaxed)

/* For a tally that only one thread writes. */
static inline void tally_add(_Atomic uint64_t *tally, uint64_t amount)
{
#ifdef __x86_64__
	/* Compilers make three instructions of the portable form. */
	__asm__("addq %1, %0" : "+m"(*(uint64_t *)tally) : "er"(amount));
#else
	POKE(*tally, PEEK(*tally) + amount);
#endif
}

/*
 * The sum of the stops less the sum of the starts. That is negative exactly while it runs, so one
 * word tells a reader the time so far, even of a call that never returns.
 */
struct stopwatch {
	_Atomic int64_t ticks;
};

static inline bool stopwatch_is_running(const struct stopwatch *watch)
{
	return PEEK(watch->ticks) < 0;
}

/* It must not be running. Returns its state, for stopwatch_finish(). */
static inline int64_t stopwatch_start(struct stopwatch *watch, uint64_t now)
{
	int64_t running = PEEK(watch->ticks) - (int64_t)now;

	POKE(watch->ticks, running);
	return running;
}

static inline void stopwatch_finish(struct stopwatch *watch, int64_t running, uint64_t now)
{
	POKE(watch->ticks, running + (int64_t)now);
}

/* Stops it if it is running. */
static inline void stopwatch_stop(struct stopwatch *watch, uint64_t now)
{
	int64_t ticks = PEEK(watch->ticks);

	if (ticks < 0)
		POKE(watch->ticks, MAX(ticks + (int64_t)now, 0));
}

static inline uint64_t stopwatch_read(const struct stopwatch *watch, uint64_t now)
{
	int64_t ticks = PEEK(watch->ticks);

	return ticks < 0 ? MAX(ticks + (int64_t)now, 0) : ticks;
}

/*
 * The part of a running total that lies within the window. The sampler cannot zero what another
 * thread is adding to, so it remembers where the total stood.
 */
struct window_time {
	uint64_t ticks_before;
	uint64_t ns;
};

static inline void window_time_reset(struct window_time *time, uint64_t total_ticks)
{
	*time = (struct window_time){ .ticks_before = total_ticks };
}

/* It never goes back, as it otherwise would by a hair whenever the clock's rate is refined. */
static inline void window_time_update(struct window_time *time, uint64_t total_ticks,
				      struct instant now)
{
	if (total_ticks > time->ticks_before)
		time->ns = MAX(time->ns, ticks_to_ns(total_ticks - time->ticks_before, now));
}

/* Adds to a list that only grows, and that any thread may walk. The item has a member "next". */
#define LIST_PUSH(head, item)                        \
	do {                                         \
		(item)->next = atomic_load(&(head)); \
	} while (!atomic_compare_exchange_weak(&(head), &(item)->next, item))

/* The calling thread, if it is the application's and the window is open. The clock then runs. */
static inline struct thread *recorded_thread(void)
{
	return atomic_load(&runtime_recording) ? runtime_this_thread() : NULL;
}

/* Is the calling thread within an OpenMP region? omp/ sets it, and mpi/ books its time by it. */
extern THREAD_LOCAL bool in_parallel_region;
