/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/ingest_log.h"

#include "preload/common/base/clock.h"

#define TRANSACTION_NS (NS_PER_SECOND / 2)

static void begin_transaction(struct sources *sources)
{
	ledger_execute(sources->ledger, "BEGIN IMMEDIATE");
	sources->began_ns = clock_now();
}

void sources_begin(struct sources *sources, struct ledger *ledger)
{
	sources->ledger = ledger;
	sources->find =
		ledger_prepare(ledger, "SELECT files, modified_ns, fingerprint, complete, job"
				       " FROM sources WHERE folder = ? AND uid = ?");
	sources->store =
		ledger_prepare(ledger, "REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?)");
	begin_transaction(sources);
}

void sources_checkpoint(struct sources *sources)
{
	if (clock_now() - sources->began_ns < TRANSACTION_NS)
		return;
	ledger_execute(sources->ledger, "COMMIT");
	begin_transaction(sources);
}

void sources_end(struct sources *sources)
{
	ledger_execute(sources->ledger, "COMMIT");
	sqlite3_finalize(sources->find);
	sqlite3_finalize(sources->store);
}

static void bind_name(sqlite3_stmt *statement, const struct found_job *job)
{
	sqlite3_bind_text(statement, 1, job->files.directory, -1, SQLITE_STATIC);
	sqlite3_bind_int64(statement, 2, job->owner);
}

struct source sources_find(struct sources *sources, const struct found_job *job)
{
	sqlite3_stmt *row = sources->find;
	struct source source = {};
	bool has_only_lost_dumps;

	bind_name(row, job);
	if (!ledger_step(sources->ledger, row))
		return source;
	/* As after a prune that was killed. Reading what is left would shrink the job. */
	has_only_lost_dumps = job->files.file_count < (uint64_t)sqlite3_column_int64(row, 0) &&
			      job->files.modified_ns <= (uint64_t)sqlite3_column_int64(row, 1);
	source.is_current =
		has_only_lost_dumps || job->fingerprint == (uint64_t)sqlite3_column_int64(row, 2);
	source.complete = sqlite3_column_int(row, 3);
	source.job = sqlite3_column_int64(row, 4);
	sqlite3_reset(row);
	return source;
}

void sources_store(struct sources *sources, const struct found_job *job,
		   const struct source *source)
{
	const uint64_t values[] = { job->files.file_count, job->files.modified_ns, job->fingerprint,
				    source->complete, (uint64_t)source->job };

	bind_name(sources->store, job);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		sqlite3_bind_int64(sources->store, 3 + (int)i, (int64_t)values[i]);
	ledger_step(sources->ledger, sources->store);
}

void sources_forget(struct sources *sources, const struct found_job *job)
{
	ledger_execute(sources->ledger, "DELETE FROM sources WHERE folder = %Q AND uid = %u",
		       job->files.directory, job->owner);
}
