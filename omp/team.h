/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "omp/recorder.h"

/* The life of a parallel region, whichever runtime tells us of it. */

/* Stores only what has changed, so that other threads keep their copies of the cache line. */
#define UPDATE(variable, value)               \
	do {                                  \
		if ((variable) != (value))    \
			(variable) = (value); \
	} while (0)

/*
 * On the primary thread, before the fork. The addresses name the region; either may be 0. NULL if
 * the region is not recorded: then call none of the following.
 */
struct team *team_begin(uintptr_t address, uintptr_t starter);

/* On each thread as it starts its share of the work. */
void team_join_as_primary(struct team *team, unsigned int size);
void team_join_as_worker(struct team *team, unsigned int number);

/* On the primary thread, after the join. */
void team_end(struct team *team);

/*
 * A league of several teams side by side is a team of their initial threads. A league whose teams
 * run one after another on the calling thread is no parallel region, and is only timed: then this
 * gives NULL, and league_end_alone() ends it.
 */
struct team *league_begin(uintptr_t address, unsigned int teams_at_once);
bool league_is_alone(void);
void league_end_alone(void);

/* The calling thread is one of an OpenMP runtime's workers. */
struct omp_thread *team_adopt_worker(void);

/*
 * LLVM's runtime also has libgomp's entry points, and reports their teams through OMPT. This is
 * set from our wrapper of one until the team starts, so that it is not counted twice.
 */
extern THREAD_LOCAL bool team_is_starting;

/* Likewise within our wrapper for a league, which is left to OMPT: the code that names it. */
extern THREAD_LOCAL uintptr_t league_body;
