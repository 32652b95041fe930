/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/dumps/reader.h"

/* Which of the dumps at some paths belong to which job. */

/* A file that is left out with a warning. */
struct reject {
	int error; /* as from reader_label() */
	const char *why;
};

struct catalogue {
	struct dump_label *labels; /* by host, then path */
	size_t count;
	struct reject *rejects;
	size_t reject_count;
	const char *job;  /* the one that is asked for, or else the newest */
	const char *step; /* NULL for all */
};

/* The options and the context of a search. */
struct catalogue_search {
	bool follow_links;
	struct arena *arena;
	struct failure *failure;
};

/*
 * The request is JOB or JOB.STEP, or NULL for the newest job. These return 0, and then the job has
 * at least one label; or -errno.
 */
int catalogue_of_files(struct catalogue *catalogue, const struct job_files *files,
		       const char *request, const struct catalogue_search *search);
int catalogue_of_paths(struct catalogue *catalogue, const char *const *paths, size_t count,
		       const char *request, const struct catalogue_search *search);
/* Reads only that job's directory, however many jobs DIR holds. */
int catalogue_of_dir(struct catalogue *catalogue, const char *dir, const char *request,
		     const struct catalogue_search *search);

/*
 * A quick look at a job's directory, which labels only the first dump of each step. After an error
 * the catalogue is empty.
 */
void catalogue_peek(struct catalogue *catalogue, const char *directory,
		    const struct catalogue_search *search);

/* Whether the path is a directory of jobs' directories. */
bool catalogue_is_dir(const char *path);
