/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdalign.h>

#include "preload/lib/regions/regions.h"

/*
 * Each thread's time in parallel regions, and how much of that was work. A worker cannot see its
 * region end, as it sleeps in the runtime by then, so the team's primary thread books that time.
 * Fields are grouped by who writes them: a cache line that changes hands costs as much as all the
 * rest that we add to a region.
 */

#define CACHE_LINE 64
#define TEAM_SIZE_MAX 1024

struct omp_thread {
	/* The thread's own: */
	struct stopwatch work;
	_Atomic uint64_t work_on_joining;
	struct team *_Atomic team;   /* the last that it joined as a worker */
	_Atomic unsigned int number; /* in that team */
	struct team *_Atomic teams;  /* those that it leads, outermost first */
	struct team *innermost;	     /* of those that are under way */
	struct thread *owner;
	struct visit league; /* see league_begin() */

	alignas(CACHE_LINE) _Atomic uint64_t
		parallel; /* the primary's: in regions that have ended */

	/* The sampler's: */
	alignas(CACHE_LINE) struct omp_thread *next;
	struct window_time parallel_in_window;
	struct window_time work_in_window;
};

/* A primary thread has one for each level of nesting, and uses it for one region after another. */
struct team {
	/* What libgomp's workers start from. GOMP_parallel_reductions() reads the first word. */
	struct gomp_start {
		void *reductions;
		void (*body)(void *);
		void *data;
		const struct gomp_runtime *runtime;
	} start;
	struct omp_thread *primary;

	alignas(CACHE_LINE) struct visit visit;
	_Atomic unsigned int size;
	atomic_bool is_outermost; /* for its primary, who is in no other region */
	bool primary_was_working;
	bool is_counted;
	bool is_forked; /* by one of libgomp's old entry points, and so ends at GOMP_parallel_end()
			 */
	uint64_t primary_work_before;
	struct team *outer;
	struct team *inner;
	struct counter_reading *readings; /* two, made when first needed */

	alignas(CACHE_LINE) struct omp_thread *_Atomic workers[TEAM_SIZE_MAX]; /* by number */
};

extern THREAD_LOCAL struct omp_thread *omp_self;

/* Enters the recorders, once. */
void omp_start(void);

/* The calling thread's record, or NULL if it is not recorded. */
struct omp_thread *omp_thread_find(void);

struct team *omp_team_new(struct omp_thread *primary);

/* Is another thread's outermost region under way? */
bool omp_has_other_teams(const struct team *team);

enum omp_unseen {
	OMP_UNSEEN_FOR_OTHER_TOOL = 1,
	OMP_WAITS_UNSEEN,
};

/* Has the report say what OMPT does not tell us, which is different from there being none. */
void omp_note_unseen(enum omp_unseen what);

/* Returns all its work until now. */
static inline uint64_t omp_start_work(struct omp_thread *self, uint64_t now)
{
	uint64_t work = stopwatch_read(&self->work, now);

	POKE(self->work.ticks, (int64_t)(work - now));
	return work;
}

/* The thread must be doing the opposite. */
static inline void omp_switch_work(struct omp_thread *self, bool working, uint64_t now)
{
	if (working)
		stopwatch_start(&self->work, now);
	else
		stopwatch_stop(&self->work, now);
}

/* Starts or stops the thread's work. Returns whether it was working. */
static inline bool omp_set_working_at(struct omp_thread *self, bool working, uint64_t now)
{
	bool was_working = stopwatch_is_running(&self->work);

	if (working != was_working)
		omp_switch_work(self, working, now);
	return was_working;
}

/* The same for the calling thread, now. Outside parallel regions it does nothing. */
static inline bool omp_set_working(bool working)
{
	struct omp_thread *self = omp_self;

	if (!in_parallel_region || !self || stopwatch_is_running(&self->work) == working)
		return working;
	omp_switch_work(self, working, ticks_now());
	return !working;
}
