/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdio.h>
#include <time.h>

#include "post/slurm/allocation.h"
#include "post/util/feedback.h"

/* Slurm's accounting records, as "sacct -P" prints them. */

#define SACCT_LINE_BYTES_MAX (1 << 20)

struct sacct_reader {
	/* Gets each run of a job, with what its steps used. The texts last until it returns. */
	void (*visit)(struct sacct_reader *reader, const struct allocation *allocation);
	void *context;
	bool stop;	  /* set it to end the reading */
	size_t bad_lines; /* left out; the first few have had a message */
};

/*
 * The columns are those that a header names, or else those that we ask for. The name is for
 * messages. Returns 0, or -errno if the file is none of sacct's.
 */
int sacct_read(struct sacct_reader *reader, FILE *file, const char *name, struct failure *failure);

/* These ask sacct: for everybody's jobs that ran between two instants, or for one job. */
int sacct_ask_period(struct sacct_reader *reader, time_t begin, time_t end,
		     struct failure *failure);
int sacct_ask_job(struct sacct_reader *reader, const char *job, struct failure *failure);
