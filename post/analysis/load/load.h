/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/load/gather.h"
#include "post/dumps/find.h"
#include "post/model/model.h"

/*
 * From dumps to the model. Nothing here prints, but for the progress that is asked for, and
 * several threads may load at once. A failure is -errno and a text that says what to do next.
 */

/* What a user asks for. A zeroed request, but for dir, means the newest job there. */
struct load_request {
	const char *dir;	  /* DIR, which is searched if there are no paths */
	const char *const *paths; /* dumps, or directories of a step, of a job or of many jobs */
	size_t path_count;
	const char *job;  /* JOB or JOB.STEP; NULL for the newest */
	const char *with; /* a path or JOB[.STEP]: the run to pair with, even if it differs */
	struct load_options options;
};

/* Finds the job, and its matching native or simulated run if there is one beside it. */
int model_load(const struct load_request *request, struct model **model, struct failure *failure);

/* The same for an argument that is a path, or else JOB[.STEP] in dir. */
int model_load_named(const char *name, const char *dir, const struct load_options *options,
		     struct model **model, struct failure *failure);

/* Exactly these dumps as one job, with no search for another run. */
int model_load_files(const struct job_files *job, const struct load_options *options,
		     struct model **model, struct failure *failure);
