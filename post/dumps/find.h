/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "post/util/feedback.h"
#include "preload/common/base/arena.h"

/* Where dumps are: DIR/JOB/STEP/HOST.dump, or wherever somebody has moved them. */

#define FIND_FILES_MAX 4000000
#define FIND_DEPTH_MAX 8

struct dump_file {
	const char *path;
	uint64_t bytes;
	uint64_t modified_ns; /* since the epoch */
	uid_t owner;
	bool named; /* by the user, so that it is an error if it is no dump */
};

struct job_files {
	const char *directory;	 /* the path as given, or the job's directory below it */
	struct dump_file *files; /* sorted by path */
	size_t file_count;
	uint64_t bytes;	      /* of all of them */
	uint64_t modified_ns; /* the latest */
};

/*
 * Adds the file at this path, or every *.dump in the directory and in those below it, to a job that
 * starts zeroed. It opens no dump. 0, even if there are none, or -errno.
 */
int find_dumps(struct job_files *job, const char *path, bool follow_links, struct arena *arena,
	       struct failure *failure);

/* The names of the directories in DIR, the most recently changed first. */
int find_job_directories(const char *dir, const char ***names, size_t *count, struct arena *arena,
			 struct failure *failure);
