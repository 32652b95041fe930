/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/job_store.h"

#include "post/ledger/waste.h"

#define NOTE_WASTE_RULES "waste_rules"

struct job_row job_store_fetch(struct job_store *store, int64_t key, struct arena *arena)
{
	return job_row_fetch(store->batch.ledger, store->fetch, key, COLUMNS_OF_JOBS, arena);
}

int64_t job_store_put(struct job_store *store, int64_t key, const struct job_row *old,
		      struct job_row *row)
{
	struct ledger *ledger = store->batch.ledger;

	row->waste = waste_of(row, store->settings);
	if (key)
		totals_add(&store->batch.totals, old, -1);
	totals_add(&store->batch.totals, row, 1);
	sqlite3_bind_int64(store->replace, 1, key);
	job_row_bind(row, COLUMNS_OF_JOBS, store->replace);
	ledger_step(ledger, store->replace);
	return sqlite3_last_insert_rowid(ledger->db);
}

/* In one transaction. The jobs of a ledger that has never been judged are not in its totals yet. */
static void judge_all(struct job_store *store, bool are_in_totals)
{
	struct ledger *ledger = store->batch.ledger;
	AUTO_STATEMENT sqlite3_stmt *jobs = ledger_prepare(ledger, "SELECT * FROM jobs");
	AUTO_STATEMENT sqlite3_stmt *update = ledger_prepare(
		ledger, "UPDATE jobs SET wasted_core_seconds = ?, idle_core_seconds = ?,"
			" waiting_core_seconds = ?, memory_bound_core_seconds = ?,"
			" unused_memory_byte_seconds = ?, spared = ? WHERE key = ?");
	AUTO_ARENA struct arena arena = {};

	for (; ledger_step(ledger, jobs); arena_reset(&arena)) {
		struct job_row row = job_row_read(jobs, COLUMNS_OF_JOBS, &arena);

		if (are_in_totals)
			totals_add(&store->batch.totals, &row, -1);
		row.waste = waste_of(&row, store->settings);
		totals_add(&store->batch.totals, &row, 1);
		sqlite3_bind_double(update, 1, row.waste.wasted_core_seconds);
		sqlite3_bind_double(update, 2, row.waste.idle_core_seconds);
		sqlite3_bind_double(update, 3, row.waste.waiting_core_seconds);
		sqlite3_bind_double(update, 4, row.waste.memory_bound_core_seconds);
		sqlite3_bind_double(update, 5, row.waste.unused_memory_byte_seconds);
		ledger_bind_text(update, 6, row.waste.spared);
		sqlite3_bind_int64(update, 7, sqlite3_column_int64(jobs, 0));
		ledger_step(ledger, update);
	}
}

void job_store_open(struct job_store *store, struct ledger *ledger, const struct settings *settings)
{
	AUTO_ARENA struct arena arena = {};
	int64_t rules = waste_rules_fingerprint(settings), old_rules;

	*store = (struct job_store){
		.settings = settings,
		.fetch = ledger_prepare(ledger, "SELECT * FROM jobs WHERE key = ?"),
		.replace = ledger_prepare(ledger, "REPLACE INTO jobs VALUES (nullif(?, 0), %s)",
					  job_row_list_parameters(COLUMNS_OF_JOBS, &arena)),
	};
	batch_begin(&store->batch, ledger);
	store->retired_before = (double)ledger_get_note(ledger, NOTE_RETIRED_BEFORE);
	old_rules = ledger_get_note(ledger, NOTE_WASTE_RULES);
	if (old_rules == rules)
		return;
	judge_all(store, old_rules != 0);
	ledger_set_note(ledger, NOTE_WASTE_RULES, rules);
}

void job_store_close(struct job_store *store)
{
	batch_end(&store->batch);
	sqlite3_finalize(store->fetch);
	sqlite3_finalize(store->replace);
}
