/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <limits.h>

#include "preload/common/dump/job.h"
#include "preload/common/settings/settings.h"

/* This process's place in its launch, by the launcher's own variables before Slurm's. */
struct launch {
	bool is_task;	      /* started by srun, mpirun or their like; a batch script is not */
	int32_t task;	      /* -1 if unknown */
	uint32_t tasks;	      /* 0 if unknown */
	int32_t local_task;   /* among those on this node; -1 if unknown */
	uint32_t local_tasks; /* 0 if unknown */
};

void identity_find_launch(struct launch *launch);

/*
 * Gives the same job and step in all processes of one launch, without their talking to each other.
 * It reads the environment, so call it from one of the application's threads.
 * 0 or -ENOMEM.
 */
int identity_find_job(struct dump_job *job, struct arena *arena);

#define JOB_ID_SIZE 64

/* For a job outside a scheduler, such as 20260314-091502-7f03c2: it sorts by time, in UTC. */
void identity_new_job_id(char id[JOB_ID_SIZE]);

/* A command that starts tasks through daemons, such as srun or mpirun. */
bool identity_is_launcher(const char *program);

/* A shell, an MPI launcher or one of its daemons, or a wrapper such as env and numactl. */
bool identity_is_shell_or_launcher(const char *program);

/*
 * DIR/JOB/STEP/HOST.dump, or its like in the spool (spool.h). It touches the file system, which may
 * hang. 0 or -errno.
 */
int identity_dump_path(char path[PATH_MAX], const struct settings *settings,
		       const struct dump_job *job, const char *host);
