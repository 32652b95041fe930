/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>

#include "post/slurm/allocation.h"
#include "preload/common/base/arena.h"

/* The values in one line of sacct. */

/* We ask for those up to NodeList, in this order. The others can stand in for them in a file. */
/* clang-format off */
#define SACCT_FIELDS(X) \
	X(Cluster) X(JobID) X(JobIDRaw) X(UID) X(User) X(Account) X(Partition) X(State) X(ExitCode) \
	X(Submit) X(Start) X(End) X(ElapsedRaw) X(Suspended) X(TimelimitRaw) X(AllocTRES) \
	X(TotalCPU) X(TRESUsageInTot) X(NodeList) \
	X(Elapsed) X(Timelimit) X(AllocCPUS) X(NCPUS) X(NNodes) X(AllocNodes) X(MaxRSS) X(NTasks)
/* clang-format on */

#define SACCT_CONSTANT(name) FIELD_##name,
enum sacct_field {
	SACCT_FIELDS(SACCT_CONSTANT) FIELD_COUNT,
	FIELDS_ASKED_FOR = FIELD_NodeList + 1,
};

extern const char *const sacct_field_names[FIELD_COUNT];

struct sacct_row {
	const char *fields[FIELD_COUNT]; /* empty where the file has no such column */
	struct arena *arena;
	const char *fault; /* about the first value that made no sense; else NULL */
};

/* "12", "12_3", "12+1" or, for a step, one of those and ".0" or ".batch". */
const char *sacct_row_id(const struct sacct_row *row);

/* Reads a job's row. False if the job never had any CPU, or if there is a fault. */
bool sacct_row_read_job(struct sacct_row *row, struct allocation *allocation);

/* What a step's row adds to that. */
struct step_memory {
	double begin, end;
	double bytes; /* NAN if it was never sampled */
};

struct step_memory sacct_row_read_step(struct sacct_row *row);
