/* SPDX-License-Identifier: BSD-3-Clause */
/* The subcommands that change the ledger or the spool. */
#include <errno.h>
#include <sys/stat.h>

#include "post/commands/acct.h"
#include "post/commands/roof_options.h"
#include "post/ledger/ingest.h"
#include "post/ledger/prune.h"
#include "post/util/dates.h"
#include "preload/common/base/path.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/directories.h"
#include "preload/common/support/message.h"
#include "preload/common/support/units.h"

#define SPOOL_MODE_BITS (S_ISGID | S_ISVTX)

static struct {
	const char *ledger, *older_than;
	bool again, quiet, dry_run;
	struct roof_request roofs;
} given;

void acct_load_settings(struct settings *settings, const char *given_ledger, struct arena *arena)
{
	settings_load(settings, arena);
	if (settings->warning)
		message_note("%s", settings->warning);
	/* With "./" in front, SQLite cannot take the name for ":memory:" or a URI. */
	if (given_ledger)
		settings->ledger =
			FORMAT(arena, "%s%s", given_ledger[0] == '/' ? "" : "./", given_ledger);
	else if (!settings->ledger[0])
		settings->ledger = directory_of_user_data("ledger.db", arena) ?: "./ledger.db";
}

/*
 * The directories to read: the operands, or else the spool, even for a user whose own dumps go
 * elsewhere.
 */
static const char *const *choose_roots(const struct settings *settings, char **operands,
				       struct arena *arena)
{
	const char **roots = NEW(arena, const char *, 2);

	roots[0] = settings->spool[0] ? settings->spool : settings->dir;
	return operands[0] ? (const char *const *)operands : roots;
}

static int refuse_root(const char *root, int err)
{
	return message_failure(
		"cannot read %s: %s; name the spool, or a directory that 'dramtally run' wrote to",
		root, strerror(-err));
}

static bool is_spool(const char *root)
{
	struct stat status;

	return stat(root, &status) == 0 && (status.st_mode & SPOOL_MODE_BITS) == SPOOL_MODE_BITS;
}

static void print_ingest_counts(const struct ingest_counts *counts)
{
	printf("%s added, %zu updated, %zu unchanged",
	       quantity_of((double)counts->added, "job").text, counts->updated, counts->unchanged);
	if (counts->simulated)
		printf(", %zu simulated and left out", counts->simulated);
	if (counts->bad)
		printf(", %zu passed over", counts->bad);
	printf("\n");
}

static int run_ingest(struct arena *arena, size_t count, char **operands)
{
	AUTO_LEDGER struct ledger ledger = {};
	struct ingest_counts counts = {};
	struct settings settings;
	const char *const *roots;
	bool any_spool = false;
	int status = EXIT_SUCCESS;

	acct_load_settings(&settings, given.ledger, arena);
	roots = choose_roots(&settings, operands, arena);
	if (roof_options_check(&given.roofs))
		return EXIT_FAILURE;
	if (!roots[1] && access(roots[0], R_OK) < 0)
		return refuse_root(roots[0], -errno);
	if (roots[0] == settings.spool && !is_spool(settings.spool))
		message_note("the spool is neither safe nor readable without: chmod 3777 %s",
			     settings.spool);
	path_make_directories(settings.ledger);
	ledger_open(&ledger, settings.ledger, LEDGER_CREATE);
	for (; *roots && !ledger.error; roots++) {
		struct ingest_request request = { *roots, is_spool(*roots), given.again,
						  given.roofs };
		int err = ledger_ingest(&ledger, &request, &counts);

		any_spool |= request.is_spool;
		if (err < 0)
			status = refuse_root(*roots, err);
	}
	if (ledger.error)
		return message_failure("%s", ledger.failure.text);
	if (!any_spool && memcmp(&counts, &(struct ingest_counts){}, sizeof(counts)) == 0)
		message_note(
			"found no dumps; name a directory that holds JOB/STEP/HOST.dump, or one JOB");
	if (!given.quiet)
		print_ingest_counts(&counts);
	return status;
}

const struct command acct_ingest_command = {
	.name = "ingest",
	.summary = "add new jobs to the ledger, and update running ones",
	.description =
		"Reads the dumps that are new or have changed, in the site's spool or in the given directories, each of which holds jobs or is one. A job belongs to the owner of its files. Links are not followed, simulated runs are left out, and no command's arguments are kept.\n"
		"It is safe to run twice at once, and to kill. A bad dump gets one message and holds up nothing.",
	.examples =
		(const struct command_example[]){
			{ "dramtally acct ingest --quiet",
			  "For cron: say nothing unless something is wrong." },
			{ "dramtally acct ingest --ledger jobs.db dramtally-out",
			  "Keep a ledger of your own runs." },
			{},
		},
	.options =
		(const struct command_option[]){
			ACCT_LEDGER_OPTION(&given.ledger),
			{ "again", 0, NULL, "read unchanged dumps too, as after a new calibration",
			  OPTION_SWITCH(&given.again) },
			{ "quiet", 'q', NULL, "do not print the counts",
			  OPTION_SWITCH(&given.quiet) },
			ROOF_OPTIONS(&given.roofs),
			{},
		},
	.operands = "[DIR...]",
	.most_operands = OPERANDS_ANY,
	.run = run_ingest,
};

static int parse_age(const char *what, const char *example, uint64_t *ns)
{
	if (!given.older_than)
		return message_usage("say which %s to remove, as in --older-than %s", what,
				     example);
	return age_of_option("--older-than", given.older_than, ns);
}

static void print_prune_counts(const struct prune_counts *counts)
{
	printf("%s the dumps of %s (%s)", given.dry_run ? "would remove" : "removed",
	       quantity_of((double)counts->jobs, "job").text,
	       quantity((double)counts->bytes, UNIT_BYTES).text);
	if (counts->not_ingested)
		printf("; kept %zu that the ledger lacks", counts->not_ingested);
	printf("\n");
}

static int run_prune(struct arena *arena, size_t count, char **operands)
{
	struct prune_request request = { .dry_run = given.dry_run };
	AUTO_LEDGER struct ledger ledger = {};
	struct prune_counts counts = {};
	struct settings settings;
	int status = EXIT_SUCCESS;

	if (parse_age("dumps", "30d", &request.age_ns))
		return EXIT_USAGE;
	acct_load_settings(&settings, given.ledger, arena);
	ledger_open(&ledger, settings.ledger, LEDGER_WRITE);
	for (const char *const *root = choose_roots(&settings, operands, arena);
	     *root && !ledger.error; root++) {
		int err;

		request.root = *root;
		err = ledger_prune(&ledger, &request, &counts);
		if (err < 0)
			status = refuse_root(*root, err);
	}
	if (ledger.error)
		return message_failure("%s", ledger.failure.text);
	if (!given.quiet)
		print_prune_counts(&counts);
	return counts.failed ? EXIT_FAILURE : status;
}

const struct command acct_prune_command = {
	.name = "prune",
	.summary = "remove old dumps that the ledger has read",
	.description =
		"Removes the dumps of the jobs that have written nothing for the given time and are in the ledger as they stand. Their rows stay, but 'dramtally report' can no longer show them. Nothing else ever removes a dump.",
	.examples =
		(const struct command_example[]){
			{ "dramtally acct prune --older-than 90d --dry-run",
			  "List what would be removed." },
			{},
		},
	.options =
		(const struct command_option[]){
			{ "older-than", 0, "AGE", "such as 12h, 30d or 3months; required",
			  OPTION_TEXT(&given.older_than) },
			{ "dry-run", 'n', NULL, "only list the jobs' directories",
			  OPTION_SWITCH(&given.dry_run) },
			{ "quiet", 'q', NULL, "do not print the counts",
			  OPTION_SWITCH(&given.quiet) },
			ACCT_LEDGER_OPTION(&given.ledger),
			{},
		},
	.operands = "[DIR...]",
	.most_operands = OPERANDS_ANY,
	.run = run_prune,
};
