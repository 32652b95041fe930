/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "post/dumps/find.h"

/*
 * Goes over the jobs below a directory: a spool, a DIR or one job's directory. Users write there,
 * so it follows no link, and opens nothing but directories.
 */

/* One owner's dumps in one job's directory. */
struct found_job {
	struct job_files files;
	uid_t owner;
	uint64_t fingerprint; /* changes with any dump's name, size or time */
	int directory_fd;     /* each dump is STEP/HOST.dump from here */
};

struct walk {
	void (*visit_job)(struct walk *walk, const struct found_job *job);
	/* Around each shelf, in a spool. The first says whether to go in. Both may be NULL. */
	bool (*enter_shelf)(struct walk *walk, const char *path, uint64_t modified_ns);
	void (*leave_shelf)(struct walk *walk, const char *path, uint64_t modified_ns);
	/* After a directory's jobs, with the directory that holds it. May be NULL. */
	void (*leave_job_directory)(struct walk *walk, int parent_fd, const char *name);
	void *context;

	bool is_spool;
	bool expects_refusals; /* a directory that the caller may not read gets no message */
	bool stop;	       /* set it to end the walk */
	size_t unreadable;     /* directories, each of which has had a message */
};

/* The root itself may be a link. 0, or -errno if it cannot be read. */
int walk_jobs(struct walk *walk, const char *root);

/*
 * Adds one owner's dumps in a job's directory that a walk has found earlier. It adds nothing if the
 * path has a link in it by now.
 */
void walk_gather_dumps(struct job_files *files, const char *directory, uid_t owner,
		       struct arena *arena);
