/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <limits.h>

#include "preload/common/dump/job.h"
#include "preload/common/settings/definitions.h"

/*
 * The site's directory for everybody's dumps:
 *
 *	SPOOL/UID/SHELF/JOB/STEP/HOST.dump
 *
 * SPOOL has mode 3777, and the group of whoever runs "dramtally acct". UID admits only its owner
 * and that group. Everything below it is open to all who get that far, so that the group can read
 * and prune it whatever the job's umask. If another user has taken the name, it is UID.1 and so on.
 *
 * A shelf is a directory for a thousand job numbers, or else for one day's jobs, and is laid out
 * like any DIR. Its modification time changes whenever a process starts to write below it, which
 * lets an ingest skip old shelves.
 */

/* Do these settings send dumps to the spool? */
bool spool_is_in_use(const struct settings *settings);

/* Makes the dump and its directories, unless they are there, and gives its path. 0 or -errno. */
int spool_create_dump(char path[PATH_MAX], const char *spool, const struct dump_job *job,
		      const char *name);
