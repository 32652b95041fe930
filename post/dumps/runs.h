/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/dumps/catalogue.h"

/* The runs that are stored, and which of them a user means. Only the starts of dumps are read. */

/* A job; or one of its steps, if those have different labels. */
struct stored_run {
	const char *dir;
	const char *name; /* JOB[.STEP] in dir; or a path */
	const char *label;
	uint64_t begin_wall_ns;
	bool is_simulated; /* all of it */
	bool is_anothers;
	const char *step; /* only this one of it; or NULL */
};

struct stored_runs {
	struct stored_run *items; /* the oldest first */
	size_t count;
};

/* In a directory of jobs. NULL stands for DRAMTALLY_DIR, or the caller's part of the spool. */
struct stored_runs runs_in(const char *dir, struct arena *arena);

/* Keeps them if all are simulated. Otherwise the native ones will find them. */
struct stored_runs runs_without_simulated(struct stored_runs runs, struct arena *arena);

/* In any letter case, and without the simulated ones. */
struct stored_runs runs_with_label(const char *dir, const char *label, struct arena *arena);

/*
 * Appends what a name stands for: a path, a job, or else all runs with that label. A directory of
 * jobs stands for its newest, or with "whole_directories" for all. A name that is none of these is
 * appended as a job, so that loading it says what is wrong.
 */
void runs_add_named(struct stored_runs *runs, const char *name, bool whole_directories,
		    struct arena *arena);
