/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <pthread.h>
#include <threads.h>

#include "preload/common/base/cpulist.h"
#include "preload/lib/api/runtime.h"

/* The list of the application's threads. It only grows, so any thread may walk it unlocked. */

enum slot_state {
	SLOT_FREE,
	SLOT_CLAIMED,
	SLOT_LIVE,
	SLOT_ENDED,
};

struct thread_place {
	struct cpulist affinity;
	int cpu;
};

struct thread_slot {
	struct thread thread;
	struct thread_slot *next;
	_Atomic(enum slot_state) state;
	uint64_t born_ns; /* 0 for a thread that is older than our knowledge of it */

	/* Left by the thread as it ends. An adopted thread may just vanish. */
	uint64_t ended_ns;
	uint64_t final_cpu_ns;
	struct thread_place final_place;

	void *(*start_routine)(void *);
	void *start_argument;
	struct thread_counters *counters; /* the sampler's */
};

/* Called on the thread itself, before its own code runs and after it. */
struct thread_observer {
	void (*began)(void);
	void (*ended)(void);
};

/* Adopts the threads that exist, and follows new ones from their start. */
void threads_follow(const struct thread_observer *observer);
struct thread_slot *threads_first(void);
#define FOR_EACH_SLOT(slot) \
	for (struct thread_slot * (slot) = threads_first(); (slot); (slot) = (slot)->next)

/* Makes the calling thread the one with THREAD_MAIN. */
void threads_take_lead(void);

/* While this is on, the threads that the calling one creates are the MPI library's. */
void threads_creating_for_mpi(bool on);

/* Stand in for the program's call of the function that they are given, and follow the thread. */
int threads_create(__typeof__(pthread_create) *create, pthread_t *handle,
		   const pthread_attr_t *attributes, void *(*routine)(void *), void *argument);
int threads_create_c11(__typeof__(thrd_create) *create, thrd_t *handle, thrd_start_t routine,
		       void *argument);

/* In a forked child, where only the calling thread is left. */
void threads_forked(void);
