/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What srun, mpirun and their like tell a process about its launch. */

#define JOB_ID_SIZE 64

/* This process's rank in its launch. The launcher's own variables take precedence over Slurm's. */
struct launch {
	bool is_task;	      /* started by srun, mpirun or their like; a batch script is not */
	int32_t task;	      /* -1 if unknown */
	uint32_t tasks;	      /* 0 if unknown */
	int32_t local_task;   /* among those on this node; -1 if unknown */
	uint32_t local_tasks; /* 0 if unknown */
};

void identity_find_launch(struct launch *launch);

/* What all tasks of one launch have in common, and no other launch has. */
struct launch_names {
	char job[JOB_ID_SIZE]; /* for when no scheduler names the job */
	char step[JOB_ID_SIZE];
};

/* False if no launcher started this process, or none that can be told from its other launches. */
bool launcher_find_names(struct launch_names *names);

/* A command that starts tasks through daemons, such as srun or mpirun. */
bool identity_is_launcher(const char *program);

/* A shell, an MPI launcher or one of its daemons, or a wrapper such as env and numactl. */
bool identity_is_shell_or_launcher(const char *program);
