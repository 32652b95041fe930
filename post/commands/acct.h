/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/cli/command.h"
#include "post/site/site_check.h"
#include "post/util/map.h"
#include "preload/common/settings/settings.h"

#define ACCT_SUMMARY "keep and query a ledger of many jobs"

/* clang-format off */
#define ACCT_LEDGER_OPTION(where) \
	{ "ledger", 0, "FILE", "the ledger, if not the site's or your own", OPTION_PATH(where) }
/* clang-format on */

/*
 * Loads the settings, prints any warning about them, and sets settings->ledger to the file to use.
 */
void acct_load_settings(struct settings *settings, const char *given_ledger, struct arena *arena);

extern const struct command acct_ingest_command, acct_prune_command, acct_retire_command,
	acct_explain_command, acct_export_command;

/* What other commands want of the site's ledger. A build without SQLite has these too. */

/* Adds the keys of the spool's shelves that hold only finished jobs: see shelf_key(). */
void acct_find_settled_shelves(struct map *shelves, const struct settings *settings,
			       struct arena *arena);
void acct_check_ledger(struct site_check *check);
