/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/cli/command.h"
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
	acct_explain_command;

