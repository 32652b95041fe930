/* SPDX-License-Identifier: BSD-3-Clause */
/* The subcommands that change the ledger or the spool. */
#include <errno.h>

#include "post/commands/acct.h"
#include "post/commands/roof_options.h"
#include "post/dumps/spool_search.h"
#include "post/ledger/catch_up.h"
#include "post/ledger/ingest.h"
#include "post/ledger/prune.h"
#include "post/ledger/retire.h"
#include "post/util/dates.h"
#include "preload/common/base/path.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/directories.h"
#include "preload/common/support/message.h"
#include "preload/common/support/units.h"

#define SINCE_YEARS_MAX 10

static struct {
	const char *ledger, *older_than, *since;
	struct option_list sacct_files;
	bool again, slurm, quiet, dry_run;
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

static void print_ingest_counts(const struct ingest_counts *counts)
{
	printf("%s added, %zu updated, %zu unchanged",
	       quantity_of((double)counts->added, "job").text, counts->updated, counts->unchanged);
	if (counts->simulated)
		printf(", %zu simulated and left out", counts->simulated);
	if (counts->not_kept)
		printf(", %zu too short or too old to keep", counts->not_kept);
	if (counts->bad)
		printf(", %zu passed over", counts->bad);
	printf("\n");
}

/* Returns the exit status. */
static int ingest_dumps(struct ledger *ledger, const struct settings *settings,
			const char *const *roots)
{
	struct ingest_counts counts = {};
	bool any_spool = false;
	int status = EXIT_SUCCESS;

	if (roots[0] == settings->spool && !spool_has_its_mode(settings->spool))
		message_note("the spool is neither safe nor readable without: chmod 3777 %s",
			     settings->spool);
	for (; *roots && !ledger->error; roots++) {
		struct ingest_request request = { *roots, spool_has_its_mode(*roots), given.again,
						  given.roofs, settings };
		int err = ledger_ingest(ledger, &request, &counts);

		any_spool |= request.is_spool;
		if (err < 0)
			status = refuse_root(*roots, err);
	}
	if (ledger->error)
		return status;
	if (!any_spool && memcmp(&counts, &(struct ingest_counts){}, sizeof(counts)) == 0)
		message_note(
			"found no dumps; name a directory that holds JOB/STEP/HOST.dump, or one JOB");
	if (!given.quiet)
		print_ingest_counts(&counts);
	return status;
}

static int join_file(struct join *join, const char *path)
{
	bool is_stdin = text_equal(path, "-");
	AUTO_FCLOSE FILE *file = is_stdin ? NULL : fopen(path, "re");
	struct failure failure;

	if (!is_stdin && !file)
		return message_failure("cannot read %s: %s", path, strerror(errno));
	if (sacct_read(&join->reader, file ?: stdin, is_stdin ? "standard input" : path, &failure) <
	    0)
		return message_failure("%s", failure.text);
	return EXIT_SUCCESS;
}

static int join_files(struct ledger *ledger, const struct settings *settings,
		      struct join_counts *counts)
{
	int status = EXIT_SUCCESS;
	struct join join;

	join_begin(&join, ledger, settings, counts);
	FOR_EACH(path, given.sacct_files.items, given.sacct_files.count)
		status |= join_file(&join, *path);
	join_end(&join);
	if (join.reader.bad_lines)
		return message_failure("left out %s; all others are in the ledger",
				       quantity_of((double)join.reader.bad_lines, "line").text);
	return status;
}

/* That Slurm is away is no failure of the ingest. */
static int join_slurm(struct ledger *ledger, const struct settings *settings, time_t since)
{
	struct join_counts counts = {};
	struct failure failure;
	int status = EXIT_SUCCESS;

	if (given.sacct_files.count)
		status = join_files(ledger, settings, &counts);
	else if (ledger_catch_up(ledger, settings, since, &counts, &failure) < 0)
		message_note("%s; a later ingest will catch up with Slurm", failure.text);
	if (!given.quiet && !ledger->error)
		printf("%s of Slurm's read, %s without dumps added\n",
		       quantity_of((double)counts.records, "record").text,
		       quantity_of((double)counts.unseen, "job").text);
	return status;
}

static int parse_since(time_t *since)
{
	if (!given.since)
		return 0;
	if (given.sacct_files.count)
		return message_usage(
			"--since is for asking sacct, and --sacct takes the whole file; leave one out");
	if (date_of_option("--since", given.since, since))
		return EXIT_USAGE;
	if (*since > time(NULL) || *since < time(NULL) - SINCE_YEARS_MAX * 366L * 86400)
		return message_usage("--since '%s' must be within the last %d years", given.since,
				     SINCE_YEARS_MAX);
	return 0;
}

static int run_ingest(struct arena *arena, size_t count, char **operands)
{
	bool names_slurm = given.slurm || given.since || given.sacct_files.count, has_dumps;
	AUTO_LEDGER struct ledger ledger = {};
	struct settings settings;
	const char *const *roots;
	int status = EXIT_SUCCESS;
	time_t since = 0;

	if (parse_since(&since))
		return EXIT_USAGE;
	acct_load_settings(&settings, given.ledger, arena);
	roots = choose_roots(&settings, operands, arena);
	if (roof_options_check(&given.roofs))
		return EXIT_FAILURE;
	has_dumps = roots[1] || access(roots[0], R_OK) == 0;
	if (!has_dumps && (count || settings.spool[0] || !names_slurm))
		return refuse_root(roots[0], -errno);
	path_make_directories(settings.ledger);
	ledger_open(&ledger, settings.ledger, LEDGER_CREATE);
	if (has_dumps)
		status = ingest_dumps(&ledger, &settings, roots);
	/* A user's ledger of a directory of their own should not fill with the whole site's jobs.
	 */
	if (!ledger.error && (names_slurm || (settings.slurm && !count)))
		status |= join_slurm(&ledger, &settings, since);
	return ledger.error ? message_failure("%s", ledger.failure.text) : status;
}

const struct command acct_ingest_command = {
	.name = "ingest",
	.summary = "add new jobs to the ledger, and update running ones",
	.description =
		"Reads the dumps that are new or have changed, in the site's spool or in the given directories, each of which holds jobs or is one. A job belongs to the owner of its files. Links are not followed, simulated runs are left out, and no command's arguments are kept.\n"
		"It is safe to run twice at once, and to kill. A bad dump gets one message and holds up nothing.\n"
		"With --slurm, or 'slurm = yes' in the site's file, it also asks sacct what each job was given, and adds the jobs that left no dumps. If sacct fails, the dumps still go in, and the next ingest catches up. For --sacct, docs/admin/ledger.md has the command that gives all of use. The least is:\n"
		"sacct -aDP -S DATE -o JobID,JobIDRaw,User,State,Start,End,Elapsed,AllocTRES",
	.examples =
		(const struct command_example[]){
			{ "dramtally acct ingest --quiet",
			  "For cron: say nothing unless something is wrong." },
			{ "dramtally acct ingest --ledger jobs.db dramtally-out",
			  "Keep a ledger of your own runs." },
			{ "dramtally acct ingest --since now-90days",
			  "Add Slurm's records of all jobs of that time." },
			{},
		},
	.options =
		(const struct command_option[]){
			ACCT_LEDGER_OPTION(&given.ledger),
			{ "again", 0, NULL, "read unchanged dumps too, as after a new calibration",
			  OPTION_SWITCH(&given.again) },
			{ "slurm", 0, NULL, "ask sacct for the jobs' allocations",
			  OPTION_SWITCH(&given.slurm) },
			{ "since", 0, "TIME",
			  "ask it for all jobs since then, and not only for what is new",
			  OPTION_TEXT(&given.since) },
			{ "sacct", 0, "FILE",
			  "take what 'sacct -P' printed from this file instead; - for standard input",
			  OPTION_LIST(&given.sacct_files), .completion = COMPLETE_FILES },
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

static int run_retire(struct arena *arena, size_t count, char **operands)
{
	AUTO_LEDGER struct ledger ledger = {};
	struct settings settings;
	uint64_t age_ns = 0;
	size_t jobs = 0;

	if (parse_age("jobs", "2y", &age_ns))
		return EXIT_USAGE;
	acct_load_settings(&settings, given.ledger, arena);
	if (ledger_open(&ledger, settings.ledger, given.dry_run ? LEDGER_READ : LEDGER_WRITE) == 0)
		jobs = given.dry_run ? ledger_count_older(&ledger, age_ns)
				     : ledger_retire(&ledger, &settings, age_ns);
	if (ledger.error)
		return message_failure("%s", ledger.failure.text);
	if (!given.quiet)
		printf("%s %s from the ledger\n", given.dry_run ? "would remove" : "removed",
		       quantity_of((double)jobs, "job").text);
	return EXIT_SUCCESS;
}

const struct command acct_retire_command = {
	.name = "retire",
	.summary = "remove old jobs from the ledger",
	.description =
		"Removes the rows of the jobs that ended longer ago than the given time. No ingest brings them back. The totals that Prometheus gets still count them, and their dumps stay until they are pruned.",
	.examples =
		(const struct command_example[]){
			{ "dramtally acct retire --older-than 2y --dry-run",
			  "Say how many jobs would go." },
			{},
		},
	.options =
		(const struct command_option[]){
			{ "older-than", 0, "AGE", "such as 400d, 18months or 2y; required",
			  OPTION_TEXT(&given.older_than) },
			{ "dry-run", 'n', NULL, "only count the jobs",
			  OPTION_SWITCH(&given.dry_run) },
			{ "quiet", 'q', NULL, "do not print the count",
			  OPTION_SWITCH(&given.quiet) },
			ACCT_LEDGER_OPTION(&given.ledger),
			{},
		},
	.run = run_retire,
};
