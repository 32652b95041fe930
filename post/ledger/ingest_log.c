/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/ingest_log.h"

void ingest_log_open(struct ingest_log *log, struct ledger *ledger)
{
	log->ledger = ledger;
	log->find = ledger_prepare(ledger, "SELECT files, modified_ns, fingerprint, complete, job"
					   " FROM sources WHERE folder = ? AND uid = ?");
	log->store = ledger_prepare(ledger, "REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?)");
}

void ingest_log_close(struct ingest_log *log)
{
	sqlite3_finalize(log->find);
	sqlite3_finalize(log->store);
}

static void bind_name(sqlite3_stmt *statement, const struct found_job *job)
{
	sqlite3_bind_text(statement, 1, job->files.directory, -1, SQLITE_STATIC);
	sqlite3_bind_int64(statement, 2, job->owner);
}

struct ingest_entry ingest_log_find(struct ingest_log *log, const struct found_job *job)
{
	sqlite3_stmt *row = log->find;
	struct ingest_entry entry = {};
	bool has_only_lost_dumps;

	bind_name(row, job);
	if (!ledger_step(log->ledger, row))
		return entry;
	/*
	 * A killed prune leaves some dumps behind. Reading only those would shrink the job, so they
	 * count as read.
	 */
	has_only_lost_dumps = job->files.file_count < (uint64_t)sqlite3_column_int64(row, 0) &&
			      job->files.modified_ns <= (uint64_t)sqlite3_column_int64(row, 1);
	entry.is_current =
		has_only_lost_dumps || job->fingerprint == (uint64_t)sqlite3_column_int64(row, 2);
	entry.complete = sqlite3_column_int(row, 3);
	entry.job = sqlite3_column_int64(row, 4);
	sqlite3_reset(row);
	return entry;
}

void ingest_log_store(struct ingest_log *log, const struct found_job *job,
		      const struct ingest_entry *entry)
{
	const uint64_t values[] = { job->files.file_count, job->files.modified_ns, job->fingerprint,
				    entry->complete, (uint64_t)entry->job };

	bind_name(log->store, job);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		sqlite3_bind_int64(log->store, 3 + (int)i, (int64_t)values[i]);
	ledger_step(log->ledger, log->store);
}

void ingest_log_forget(struct ingest_log *log, const struct found_job *job)
{
	ledger_execute(log->ledger, "DELETE FROM sources WHERE folder = %Q AND uid = %u",
		       job->files.directory, job->owner);
}
