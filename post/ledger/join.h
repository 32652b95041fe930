/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/ledger/job_store.h"
#include "post/slurm/sacct.h"

/*
 * Joins Slurm's records to the jobs. Each is kept in the table "allocations", under the job of the
 * same cluster, number and user that ran at the same time. If the ledger has no such job, it gets a
 * row without figures, which the job's dumps fill in should they come later.
 */

/* MUNGE refuses a node whose clock is further off. */
#define JOIN_SLACK_SECONDS 300
/* A requeued job's first dumps may come this long after a run that left none. */
#define JOIN_REQUEUE_SECONDS (30 * 86400)

struct join_counts {
	size_t records;
	size_t unseen;	  /* rows that were added for them */
	size_t of_others; /* than the caller */
};

struct join {
	struct sacct_reader reader; /* give it to the functions of sacct.h */
	struct join_counts *counts;
	struct job_store store;
	sqlite3_stmt *find_job, *keep, *list;
	struct arena arena;
};

/* The ledger is locked for writing between these two. */
void join_begin(struct join *join, struct ledger *ledger, const struct settings *settings,
		struct join_counts *counts);
void join_end(struct join *join);

/* Gives a row that was made from dumps what Slurm has said of the job. */
void join_carry_over(struct job_row *row, const struct job_row *old);
