/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/api/stopwatch.h"

/* The process's regions, OpenMP and marked, and the recorder that describes them. */

#define REGION_NAME_MAX 127
#define REGION_DEPTH_MAX 64
#define REGIONS_OF_A_KIND_MAX 2048

/*
 * A locked addition waits for all the stores before it, which shows in an empty OpenMP region.
 * So a region's first visitor, who is mostly its only one, has a word to itself.
 */
struct region_sum {
	_Atomic uint64_t of_first;
	_Atomic uint64_t of_others;
};

/* Any thread may add to a region. Times are in ticks. */
struct region {
	struct region *next; /* in its bucket */
	uintptr_t key;	     /* the address of an OpenMP region, or the hash of a name */
	enum region_kind kind;
	struct object *object; /* that holds an OpenMP region; NULL for generated code */
	struct region_sum calls;
	struct region_sum time;
	const struct visit *_Atomic first_visitor;

	_Atomic uintptr_t starter; /* see dump_region.starter_address */
	_Atomic uint32_t team_size;
	_Atomic uint64_t mean_work;
	_Atomic uint64_t longest_work;
	_Atomic uint64_t unweighed_calls; /* since the team's work was last looked at */
	_Atomic uint64_t uncounted_time;  /* since the counters were last read */
	_Atomic uint64_t last_time;

	atomic_bool starts_teams; /* of a marked region */

	/* Under the table's lock: */
	struct region_counts *counts; /* NULL until there are some */
	struct dump_region *copy;     /* in the latest description */
	char name[];
};

/* Enters the recorder. Call it before the trigger. */
void regions_start(void);

/* These two make the region if it is new, and give NULL when there are too many. */
struct region *region_at(uintptr_t address);
struct region *region_named(const char *name, size_t length);

/* It changes when the window opens anew, at which the counters start again from 0. */
uint64_t regions_window(void);

/* A thread's stay in a region, which is described as far as it has got. It is never freed. */
struct visit {
	struct visit *next;
	struct region *_Atomic region; /* may be NULL */
	_Atomic uint64_t began;	       /* 0 between stays */
};

void visit_register(struct visit *visit);

/* Counts a call of the visit's region, which must not be NULL. */
void visit_count(const struct visit *visit);

/* Adds the stay's time to its region, and returns it. */
uint64_t visit_end(struct visit *visit, uint64_t now);

/* Adds the threads' counts between two readings, and the time that they stand for. */
void region_add_counts(struct region *region, const struct counter_reading *before,
		       const struct counter_reading *after, uint64_t time);

/*
 * Each thread that enters or leaves hands in its reading. The sockets' traffic is taken from the
 * first one in to the last one out, so that threads side by side do not count it twice.
 */
void region_enter_sockets(struct region *region, const struct counter_reading *reading);
void region_leave_sockets(struct region *region, const struct counter_reading *reading);
