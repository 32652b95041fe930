/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "post/util/feedback.h"
#include "preload/common/base/arena.h"
#include "preload/common/base/clock.h"

/* Where dumps are: DIR/JOB/STEP/HOST.dump, or wherever somebody has moved them. */

#define FIND_FILES_MAX 4000000
#define FIND_DEPTH_MAX 8

struct dump_file {
	const char *path;
	uint64_t bytes;
	uint64_t modified_ns; /* since the epoch */
	uid_t owner;
	bool named; /* the user named this very file, so it must be a dump */
};

struct job_files {
	const char *directory;	 /* the path as given, or the job's directory below it */
	struct dump_file *files; /* sorted by path */
	size_t file_count;
	uint64_t bytes;	      /* of all of them */
	uint64_t modified_ns; /* the latest */
};

/* When a file last changed, in nanoseconds since the epoch. */
static inline uint64_t modified_ns(const struct stat *status)
{
	return (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status->st_mtim.tv_nsec;
}

/* Appends a copy of the file, and adds it to the totals. Its path is not copied. */
void job_files_add(struct job_files *job, const struct dump_file *file, struct arena *arena);

/* A dump or a subdirectory, as find_next_entry() lists them. */
struct directory_entry {
	const char *name; /* valid until the next call */
	bool is_dump;
	struct dump_file dump; /* if it is one; the caller sets its path */
};

/*
 * Gets the directory's next dump, which is a regular file named *.dump, or its next subdirectory.
 * Returns false at the end. A link to a dump counts only if links are followed, and a link to a
 * directory never does.
 */
bool find_next_entry(DIR *directory, bool follow_links, struct directory_entry *entry);

/*
 * Adds the file at this path, or every *.dump in the directory and in those below it, to a job that
 * starts zeroed. It opens no dump. 0, even if there are none, or -errno.
 */
int find_dumps(struct job_files *job, const char *path, bool follow_links, struct arena *arena,
	       struct failure *failure);

/* The names of the directories in DIR, the most recently changed first. */
int find_job_directories(const char *dir, const char ***names, size_t *count, struct arena *arena,
			 struct failure *failure);
