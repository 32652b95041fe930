/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A job that has just ended is not in the ledger yet, and its owner may not write there. Such a job
 * is put into a ledger in memory, from its dumps and from sacct.
 */
#include "post/accounting/explanation.h"
#include "post/commands/acct.h"
#include "post/dumps/locate.h"
#include "post/ledger/ingest.h"
#include "post/ledger/join.h"
#include "post/ledger/query.h"
#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/common/support/message.h"

#define WAIT_SECONDS_MAX 600
#define PAUSE_SECONDS 2

static struct {
	const char *ledger;
	uint64_t wait;
	bool slurm;
} given;

struct found {
	int64_t key; /* 0 if there is no such job */
	bool is_seen, is_joined, has_ended;
	double end_time;
};

/* Of an array's tasks, and of jobs with one number, the one that ended last. */
static struct found find_job(struct ledger *ledger, const struct query *query, struct arena *arena)
{
	AUTO_STATEMENT sqlite3_stmt *row = ledger_prepare(
		ledger,
		"SELECT key, unseen IS NULL, slurm_state NOT NULL, release_time NOT NULL, end_time"
		" FROM jobs WHERE %s ORDER BY end_time DESC",
		query_condition(query, arena));

	if (!ledger_step(ledger, row))
		return (struct found){};
	return (struct found){ sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1),
			       sqlite3_column_int(row, 2), sqlite3_column_int(row, 3),
			       sqlite3_column_double(row, 4) };
}

static void read_dumps(struct ledger *ledger, const struct settings *settings, const char *job,
		       struct arena *arena)
{
	struct job_location location = dumps_locate(job, arena);
	struct ingest_request request = { FORMAT(arena, "%s/%s", location.dir, location.job),
					  .settings = settings };

	if (!location.is_not_in_spool)
		ledger_ingest(ledger, &request, &(struct ingest_counts){});
}

static int ask_sacct(struct ledger *ledger, const struct settings *settings, const char *job)
{
	struct join_counts counts = {};
	struct failure failure;
	struct join join;
	int err;

	join_begin(&join, ledger, settings, &counts);
	err = sacct_ask_job(&join.reader, job, &failure);
	join_end(&join);
	if (err < 0)
		message_note("%s", failure.text);
	return err;
}

/* The record of a job's end reaches slurmdbd some seconds late. */
static struct found look_afresh(struct ledger *ledger, const struct settings *settings,
				const struct query *query, struct arena *arena)
{
	const char *job = query->filters[FILTER_JOB].items[0];
	uint64_t deadline = clock_now() + given.wait * NS_PER_SECOND;

	ledger_open(ledger, LEDGER_IN_MEMORY, LEDGER_CREATE);
	read_dumps(ledger, settings, job, arena);
	while (settings->slurm && ask_sacct(ledger, settings, job) == 0 &&
	       !find_job(ledger, query, arena).has_ended && clock_now() < deadline)
		sleep(PAUSE_SECONDS);
	return find_job(ledger, query, arena);
}

/* The kept row may be of a job that ran on, or of an earlier one with its number. */
static bool is_better(struct found fresh, struct found kept)
{
	if (!fresh.key || !kept.key)
		return fresh.key;
	return fresh.end_time > kept.end_time + JOIN_SLACK_SECONDS ||
	       (fresh.is_seen >= kept.is_seen && fresh.is_joined >= kept.is_joined);
}

static int run_explain(struct arena *arena, size_t count, char **operands)
{
	AUTO_LEDGER struct ledger ledger = {}, scratch = {};
	struct terminal terminal = terminal_open(stdout);
	struct found kept = {}, fresh;
	struct settings settings;
	struct query query = {};

	query_add_filter(&query, FILTER_JOB, operands[0], arena);
	if (query.steps || query.filters[FILTER_JOB].count != 1 || strchr(operands[0], '/'))
		return message_usage("'%s' is not one whole job; write it as in 4711 or 4711_3",
				     operands[0]);
	if (given.wait > WAIT_SECONDS_MAX)
		return message_usage("--wait takes %d seconds at most", WAIT_SECONDS_MAX);
	acct_load_settings(&settings, given.ledger, arena);
	settings.slurm |= given.slurm;
	settings.shortest_job_ns = 0;
	if (ledger_open(&ledger, settings.ledger, LEDGER_READ) == 0)
		kept = find_job(&ledger, &query, arena);
	else if (given.ledger)
		return message_failure("%s", ledger.failure.text);
	fresh = given.ledger ? (struct found){} : look_afresh(&scratch, &settings, &query, arena);
	if (is_better(fresh, kept))
		explanation_print(&terminal, &scratch, fresh.key, &settings);
	else if (kept.key)
		explanation_print(&terminal, &ledger, kept.key, &settings);
	else
		return message_failure(
			"job %s is not in the ledger%s", operands[0],
			given.ledger ? ""
			: settings.slurm
				? ", among the dumps that you may read, or in sacct"
				: " or among the dumps that you may read; --slurm asks sacct too");
	return EXIT_SUCCESS;
}

const struct command acct_explain_command = {
	.name = "explain",
	.summary = "tell a job's owner which #SBATCH line to change",
	.description =
		"Prints what one job held and what it used, the #SBATCH lines that would fit it better, and its leading finding. The job need not be in the ledger yet: its dumps are read if you may, and sacct is asked if the site's file has 'slurm = yes'. With --ledger, only that file is read.",
	.examples =
		(const struct command_example[]){
			{ "dramtally acct explain 4711",
			  "See whether job 4711 asked for too much." },
			{},
		},
	.options =
		(const struct command_option[]){
			{ "slurm", 0, NULL, "ask sacct for the job's allocation",
			  OPTION_SWITCH(&given.slurm) },
			{ "wait", 0, "SECONDS",
			  "wait this long for sacct to learn of the job's end",
			  OPTION_COUNT(&given.wait) },
			ACCT_LEDGER_OPTION(&given.ledger),
			{},
		},
	.operands = "JOB",
	.least_operands = 1,
	.most_operands = 1,
	.run = run_explain,
};
