/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/dumps/walk.h"
#include "post/ledger/database.h"

/* The ledger's log of the dumps that it has read, which is the SQL table "sources". */

struct ingest_log {
	struct ledger *ledger;
	sqlite3_stmt *find;
	sqlite3_stmt *store;
	uint64_t began_ns; /* when the open transaction began */
};

/* What the log says of one owner's dumps in one job's directory. */
struct ingest_entry {
	bool is_current; /* there is nothing in the dumps that has not been read */
	bool complete;	 /* and none of their processes was still running */
	int64_t job;	 /* the key of its row; 0 if the dumps made none */
};

/* Takes the ledger's write lock, waiting for whoever has it. */
void ingest_log_begin(struct ingest_log *log, struct ledger *ledger);
/* Commits now and then, so that a killed run keeps most of its work. Call it between jobs. */
void ingest_log_checkpoint(struct ingest_log *log);
void ingest_log_end(struct ingest_log *log);

struct ingest_entry ingest_log_find(struct ingest_log *log, const struct found_job *job);
void ingest_log_store(struct ingest_log *log, const struct found_job *job,
		      const struct ingest_entry *entry);
void ingest_log_forget(struct ingest_log *log, const struct found_job *job);
