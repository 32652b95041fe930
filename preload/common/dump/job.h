/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>

#include "preload/common/base/wire.h"

/* Whose job this is, as the process's environment tells it. Unknown texts are empty. */
struct dump_job {
	const char *id; /* safe as the name of a directory, as is the step */
	const char *step;
	uint32_t restarts;     /* times that the scheduler requeued the job before this run */
	const char *scheduler; /* "slurm", "pbs", "lsf" or "flux" */
	const char *cluster;
	const char *array_job;
	const char *array_task;
	const char *user;
	const char *account;
	const char *partition;
	const char *name;
	const char *run;   /* the id made by the "dramtally run" that waits for this launch */
	const char *label; /* the user's name for the run */
};

extern const struct wire_layout dump_job_layout;
