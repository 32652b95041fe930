/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/acct.h"
#include "preload/common/support/message.h"

void acct_find_settled_shelves(struct map *shelves, const struct settings *settings,
			       struct arena *arena)
{
}

void acct_check_ledger(struct site_check *check)
{
	site_check_add(
		check, "ledger", CHECK_WARNING,
		"This build lacks SQLite, so it can keep no ledger. Install libsqlite3-dev or sqlite-devel, and build again.");
}

static int refuse(struct arena *arena, size_t count, char **operands)
{
	return message_failure(
		"acct needs SQLite, which this build lacks; install libsqlite3-dev or sqlite-devel, and configure and build again");
}

static const struct command_example examples[] = {
	{ "dramtally acct", "Say how to get a build that has the ledger." },
	{},
};

DEFINE_COMMAND(acct) = {
	.name = "acct",
	.summary = ACCT_SUMMARY " (not in this build)",
	.description = "The ledger needs SQLite, and this dramtally was built without it.",
	.examples = examples,
	.operands = "[ARGUMENT...]",
	.most_operands = OPERANDS_ANY,
	.takes_any_option = true,
	.run = refuse,
};
