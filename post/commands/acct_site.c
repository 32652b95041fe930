/* SPDX-License-Identifier: BSD-3-Clause */
/* What "dramtally top" and "dramtally check --site" ask of the ledger. */
#include <errno.h>

#include "post/commands/acct.h"
#include "post/ledger/database.h"
#include "post/live/running.h"
#include "post/util/dates.h"
#include "post/util/file_system.h"

#define STALE_SECONDS 86400

void acct_find_settled_shelves(struct map *shelves, const struct settings *settings,
			       struct arena *arena)
{
	AUTO_LEDGER struct ledger ledger = {};
	AUTO_STATEMENT sqlite3_stmt *row = NULL;

	if (!settings->ledger[0] || ledger_open(&ledger, settings->ledger, LEDGER_READ) < 0)
		return;
	row = ledger_prepare(&ledger,
			     "SELECT folder, modified_ns FROM shelves WHERE folder NOT NULL");
	while (ledger_step(&ledger, row))
		MAP_GET(shelves,
			shelf_key((const char *)sqlite3_column_text(row, 0),
				  (uint64_t)sqlite3_column_int64(row, 1)),
			bool, arena);
}

static void check_note(struct site_check *check, const char *name, double instant,
		       const char *event, const char *advice)
{
	struct date_text when = date_format(instant, "%Y-%m-%d %H:%M");

	if (instant > (double)(time(NULL) - STALE_SECONDS))
		site_check_add(check, name, CHECK_OK, "The last %s was at %s.", event, when.text);
	else if (instant > 0)
		site_check_add(check, name, CHECK_WARNING, "There has been no %s since %s. %s",
			       event, when.text, advice);
	else
		site_check_add(check, name, CHECK_WARNING, "There has been no %s yet. %s", event,
			       advice);
}

static void check_contents(struct site_check *check, struct ledger *ledger)
{
	check_note(check, "ledger", (double)ledger_get_note(ledger, NOTE_INGESTED_AT),
		   "ingest of the spool", "Have cron run 'dramtally acct ingest --quiet'.");
	if (check->settings.slurm)
		check_note(check, "join", (double)ledger_get_note(ledger, NOTE_SACCT_UNTIL),
			   "full answer from sacct",
			   "Run 'dramtally acct ingest' as the accountant, to see why.");
	if (file_system_is_remote(ledger->path))
		site_check_add(
			check, "ledger_disk", CHECK_WARNING,
			"%s is on a network file system, where a reader that pauses holds up ingest. Keep it on a local disk.",
			ledger->path);
}

void acct_check_ledger(struct site_check *check)
{
	const char *path = check->settings.ledger;
	AUTO_LEDGER struct ledger ledger = {};

	if (!path[0])
		site_check_add(
			check, "ledger", CHECK_WARNING,
			"The site's file names none, so each user has a ledger of their own. Add 'ledger = FILE'.");
	else if (access(path, R_OK) < 0)
		site_check_add(
			check, "ledger", CHECK_WARNING, "%s: %s. %s", path, strerror(errno),
			errno == ENOENT
				? "If this is the machine that keeps it, run 'dramtally acct ingest' as the accountant."
				: "Unless it is meant to be private, let all users read it.");
	else if (ledger_open(&ledger, path, LEDGER_READ) < 0)
		site_check_add(check, "ledger", CHECK_FAULT, "%s.", ledger.failure.text);
	else
		check_contents(check, &ledger);
}
