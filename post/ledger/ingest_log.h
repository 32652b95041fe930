/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/dumps/walk.h"
#include "post/ledger/database.h"

/* The ledger's memory of which dumps it has read. */

struct sources {
	struct ledger *ledger;
	sqlite3_stmt *find;
	sqlite3_stmt *store;
	uint64_t began_ns; /* the open transaction */
};

struct source {
	bool is_current; /* there is nothing in the dumps that has not been read */
	bool complete;	 /* and none of their processes was still running */
	int64_t job;	 /* the key of its row; 0 if the dumps made none */
};

/* Takes the ledger's write lock, waiting for whoever has it. */
void sources_begin(struct sources *sources, struct ledger *ledger);
/* Commits now and then, so that a killed run keeps most of its work. Call it between jobs. */
void sources_checkpoint(struct sources *sources);
void sources_end(struct sources *sources);

struct source sources_find(struct sources *sources, const struct found_job *job);
void sources_store(struct sources *sources, const struct found_job *job,
		   const struct source *source);
void sources_forget(struct sources *sources, const struct found_job *job);
