/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/retire.h"

#include <time.h>

#include "post/ledger/ingest_log.h"
#include "post/ledger/job_store.h"
#include "preload/common/base/clock.h"

#define OLD_JOBS "FROM jobs WHERE max(end_time, ifnull(release_time, 0)) < %lld"

static long long cutoff_of(uint64_t age_ns)
{
	return time(NULL) - (long long)(age_ns / NS_PER_SECOND);
}

size_t ledger_count_older(struct ledger *ledger, uint64_t age_ns)
{
	AUTO_STATEMENT sqlite3_stmt *count =
		ledger_prepare(ledger, "SELECT count(*) " OLD_JOBS, cutoff_of(age_ns));

	return ledger_step(ledger, count) ? (size_t)sqlite3_column_int64(count, 0) : 0;
}

size_t ledger_retire(struct ledger *ledger, const struct settings *settings, uint64_t age_ns)
{
	static const char *const tables[] = { "steps", "allocations", "hosts" };
	long long cutoff = cutoff_of(age_ns);
	struct job_store store;
	size_t count;

	/* Opening the store puts the jobs of a migrated ledger into the totals, before they go. */
	job_store_open(&store, ledger, settings);
	ledger_execute(ledger, "CREATE TEMP TABLE retired AS SELECT key " OLD_JOBS, cutoff);
	count = (size_t)ledger_ask_number(ledger, "SELECT count(*) FROM retired");
	FOR_EACH(table, tables, ARRAY_SIZE(tables))
		ledger_execute(ledger, "DELETE FROM %s WHERE job IN retired", *table);
	ledger_execute(ledger,
		       "UPDATE sources SET job = %d WHERE job IN retired;"
		       "DELETE FROM jobs WHERE key IN retired; DROP TABLE retired",
		       JOB_NOT_KEPT);
	if (count)
		ledger_set_note(ledger, NOTE_RETIRED_BEFORE,
				MAX(cutoff, (long long)store.retired_before));
	job_store_close(&store);
	return count;
}
