/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/ledger/batch.h"
#include "preload/common/settings/definitions.h"

/*
 * All writing of jobs' rows. A row has two halves, the dumps' and Slurm's, which come in either
 * order. Whichever changes, the job's waste and the totals follow.
 */
struct job_store {
	struct batch batch;
	const struct settings *settings;
	double retired_before;
	sqlite3_stmt *fetch, *replace;
};

/* Begins a batch. If the rules for waste have changed, it first judges all jobs anew. */
void job_store_open(struct job_store *store, struct ledger *ledger,
		    const struct settings *settings);
void job_store_close(struct job_store *store);

struct job_row job_store_fetch(struct job_store *store, int64_t key, struct arena *arena);

/* Writes the row in the place of the old one, or for a key of 0 as a new one. Returns its key. */
int64_t job_store_put(struct job_store *store, int64_t key, const struct job_row *old,
		      struct job_row *row);
