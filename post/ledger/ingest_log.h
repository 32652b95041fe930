/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/dumps/walk.h"
#include "post/ledger/database.h"

/* The ledger's log of the dumps that it has read, which is the SQL table "sources". */

struct ingest_log {
	struct ledger *ledger;
	sqlite3_stmt *find;
	sqlite3_stmt *store;
};

/* What the log says of one owner's dumps in one job's directory. */
struct ingest_entry {
	bool is_current; /* there is nothing in the dumps that has not been read */
	bool complete;	 /* and none of their processes was still running */
	int64_t job;	 /* the key of its row; 0 if the dumps made none */
};

/* As an entry's job: it was read, and has no row since it was too short or too old. */
#define JOB_NOT_KEPT (-1)

void ingest_log_open(struct ingest_log *log, struct ledger *ledger);
void ingest_log_close(struct ingest_log *log);

struct ingest_entry ingest_log_find(struct ingest_log *log, const struct found_job *job);
void ingest_log_store(struct ingest_log *log, const struct found_job *job,
		      const struct ingest_entry *entry);
void ingest_log_forget(struct ingest_log *log, const struct found_job *job);
