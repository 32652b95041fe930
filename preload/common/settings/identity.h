/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <limits.h>

#include "preload/common/dump/job.h"
#include "preload/common/settings/launcher.h"
#include "preload/common/settings/settings.h"

/*
 * Gives the same job and step in all processes of one launch, without their talking to each other.
 * It reads the environment, so call it from one of the application's threads.
 * 0 or -ENOMEM.
 */
int identity_find_job(struct dump_job *job, struct arena *arena);

/* For a job outside a scheduler, such as 20260314-091502-7f03c2: it sorts by time, in UTC. */
void identity_new_job_id(char id[JOB_ID_SIZE]);

/*
 * DIR/JOB/STEP/HOST.dump, or its like in the spool (spool.h). It touches the file system, which may
 * hang. 0 or -errno.
 */
int identity_dump_path(char path[PATH_MAX], const struct settings *settings,
		       const struct dump_job *job, const char *host);
