/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/schema.h"

#include "post/ledger/job_row.h"

/* Each follows CREATE TABLE. */
static const char *const tables_of_version_2[] = {
	"allocations (job INTEGER, component INTEGER, start_time INTEGER, resize_time INTEGER,"
	" submit_time INTEGER, end_time INTEGER, seconds INTEGER, suspended_seconds INTEGER,"
	" time_limit_seconds INTEGER, cpus INTEGER, nodes INTEGER, gpus INTEGER, memory_bytes INTEGER,"
	" cpu_seconds REAL, used_memory_bytes INTEGER, exit_code INTEGER, exit_signal INTEGER,"
	" state TEXT, node_list TEXT,"
	" PRIMARY KEY (job, component, start_time, resize_time)) WITHOUT ROWID",
	"hosts (job INTEGER, host TEXT, host_core_seconds REAL, host_dram_bytes REAL,"
	" host_flops REAL, host_intensity REAL, PRIMARY KEY (job, host)) WITHOUT ROWID",
	"totals (key INTEGER PRIMARY KEY, cluster TEXT, partition TEXT, name TEXT, amount REAL,"
	" counter REAL, UNIQUE (cluster, partition, name))",
	"notes (name TEXT PRIMARY KEY, value INTEGER) WITHOUT ROWID",
};

static bool is_empty(struct ledger *ledger)
{
	return ledger_ask_number(ledger, "SELECT count(*) FROM sqlite_master") == 0;
}

static bool is_current(struct ledger *ledger)
{
	return ledger_ask_number(ledger, "PRAGMA user_version") == LEDGER_VERSION;
}

void schema_create(struct ledger *ledger)
{
	AUTO_ARENA struct arena arena = {};
	const char *columns = job_row_list_columns(COLUMNS_OF_STEPS, "", true, ", ", &arena);

	if (!is_empty(ledger))
		return;
	/* Check again under the write lock, since another ingest may be creating the schema too. */
	ledger_execute(ledger, "BEGIN IMMEDIATE");
	if (is_empty(ledger))
		ledger_execute(
			ledger,
			"PRAGMA application_id = %d; PRAGMA user_version = 1;"
			"CREATE TABLE jobs (key INTEGER PRIMARY KEY, %s);"
			"CREATE INDEX jobs_by_id ON jobs (id);"
			"CREATE INDEX jobs_by_array ON jobs (array_job) WHERE array_job IS NOT NULL;"
			"CREATE TABLE steps (key INTEGER PRIMARY KEY, %s, job INTEGER NOT NULL);"
			"CREATE INDEX steps_by_job ON steps (job);"
			"CREATE TABLE sources (folder TEXT, uid INTEGER, files INTEGER,"
			" modified_ns INTEGER, fingerprint INTEGER, complete INTEGER, job INTEGER,"
			" PRIMARY KEY (folder, uid)) WITHOUT ROWID;"
			"CREATE INDEX sources_by_job ON sources (job);"
			"CREATE TABLE shelves (folder TEXT PRIMARY KEY, modified_ns INTEGER) WITHOUT ROWID",
			LEDGER_APPLICATION_ID, columns, columns);
	ledger_commit(ledger);
}

/* Version 2 only adds, so no row is rewritten. */
void schema_migrate(struct ledger *ledger)
{
	AUTO_ARENA struct arena arena = {};

	if (is_current(ledger))
		return;
	ledger_execute(ledger, "BEGIN IMMEDIATE");
	if (!is_current(ledger)) {
		ledger_execute(ledger, "%s",
			       job_row_list_columns(COLUMNS_OF_JOBS_ALONE,
						    "ALTER TABLE jobs ADD COLUMN ", true, ";",
						    &arena));
		FOR_EACH(table, tables_of_version_2, ARRAY_SIZE(tables_of_version_2))
			ledger_execute(ledger, "CREATE TABLE %s", *table);
		ledger_execute(ledger, "PRAGMA user_version = %d", LEDGER_VERSION);
	}
	ledger_commit(ledger);
}

void schema_pretend_current(struct ledger *ledger)
{
	AUTO_ARENA struct arena arena = {};

	if (is_current(ledger))
		return;
	ledger_execute(
		ledger,
		"PRAGMA temp_store = MEMORY; CREATE TEMP VIEW jobs AS SELECT key, %s, %s FROM main.jobs",
		job_row_list_columns(COLUMNS_OF_STEPS, "", false, ", ", &arena),
		job_row_list_columns(COLUMNS_OF_JOBS_ALONE, "NULL AS ", false, ", ", &arena));
	FOR_EACH(table, tables_of_version_2, ARRAY_SIZE(tables_of_version_2))
		ledger_execute(ledger, "CREATE TEMP TABLE %s", *table);
}
