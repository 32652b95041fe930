/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/arena.h"
#include "preload/common/dump/process.h"

/* From what a user calls a job to where its dumps are. */

struct job_location {
	const char *dir;      /* DIR, or the shelf of the site's spool that holds the job */
	const char *job;      /* JOB[.STEP] as the dumps have it; NULL for the newest */
	bool is_anothers;     /* so the links among its dumps are not to be trusted */
	bool is_not_in_spool; /* though the spool is in use; dir is then the spool */
};

/*
 * The job is JOB[.STEP], or NULL for the newest. Slurm's ARRAY_TASK, as in 80_1, becomes that
 * task's own job number, and a part of a heterogeneous job, as in 80+1, the whole job. Root and the
 * spool's group find everybody's jobs by number. This does not fail: if there is no such job,
 * loading it will say so.
 */
struct job_location dumps_locate(const char *job, struct arena *arena);
/* The same for a directory of jobs that the user has named. */
struct job_location dumps_locate_in(const char *dir, const char *job, struct arena *arena);

/* "80" for "80+1": Slurm gives the tasks of all parts of a heterogeneous job the first's number. */
const char *job_without_component(const char *job, struct arena *arena);
