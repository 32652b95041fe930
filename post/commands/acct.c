/* SPDX-License-Identifier: BSD-3-Clause */
/* The ledger's lists and sums. acct_upkeep.c has the subcommands that change it. */
#include "post/commands/acct.h"

#include "post/accounting/groups_table.h"
#include "post/accounting/listing.h"
#include "post/accounting/overview.h"
#include "post/accounting/waste_tables.h"
#include "post/commands/acct_selection.h"
#include "post/ledger/groups.h"
#include "post/output/destination.h"
#include "post/output/json.h"
#include "post/util/dates.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"

#define NOT_GIVEN UINT64_MAX
#define ROWS_FOR_A_TERMINAL 1000
#define WORST_ROWS 20
/* It rises only if a field changes its meaning. */
#define JSON_SCHEMA 1

enum format {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_HTML,
};

static const char *const formats[] = { "text", "csv", "json", "html", NULL };
static const char *const table_formats[] = { "text", "csv", "json", NULL };

static struct {
	struct acct_selection selection;
	struct option_list group_by;
	const char *output, *ledger;
	int format, sort;
	uint64_t limit;
	bool steps, reverse, wide;
	bool waste; /* it is "acct waste" */
} given = { .format = -1, .sort = -1, .limit = NOT_GIVEN };

/* clang-format off */
#define TABLE_OPTIONS \
	{ "by", 'b', "LIST", \
	  "sum by user, account, partition, program, name, cluster, processor, state, verdict, finding, host, day, week or month", \
	  OPTION_LIST(&given.group_by) }, \
	{ "sort", 0, "KEY", "the order, with the greatest amounts first", OPTION_CHOICE(&given.sort, sort_names) }, \
	{ "reverse", 0, NULL, "the opposite order", OPTION_SWITCH(&given.reverse) }, \
	{ "limit", 0, "N", "only the first N rows; 0 for all", OPTION_COUNT(&given.limit) }, \
	{ "long", 'l', NULL, "more columns in the text", OPTION_SWITCH(&given.wide) }, \
	{ "output", 'o', "FILE", "write to FILE, whose extension can stand for --format", OPTION_PATH(&given.output) }, \
	ACCT_LEDGER_OPTION(&given.ledger)
/* clang-format on */

static const struct command_option options[] = {
	ACCT_SELECTION_OPTIONS(&given.selection),
	{ "steps", 0, NULL, "a row for each step", OPTION_SWITCH(&given.steps) },
	{ "format", 'f', "FORMAT", "a table, or the overview as html",
	  OPTION_CHOICE(&given.format, formats) },
	TABLE_OPTIONS,
	{},
};

static enum format chosen_format(void)
{
	const char *extension = given.output ? strrchr(given.output, '.') : NULL;

	for (int i = 0; given.format < 0 && extension && formats[i]; i++)
		if (strcasecmp(extension + 1, formats[i]) == 0)
			return i;
	return MAX(given.format, FORMAT_TEXT);
}

static int parse_groupings(struct groups *groups, struct arena *arena)
{
	struct typed_list names = {};

	FOR_EACH(list, given.group_by.items, given.group_by.count)
		typed_list_add(&names, *list, " ", arena);
	FOR_EACH(name, names.items, names.count) {
		int by = option_find_choice("--by", strcasecmp(*name, "node") ? *name : "host",
					    grouping_names);

		if (by < 0)
			return EXIT_USAGE;
		if (groups->by_count == GROUPINGS_MAX)
			return message_usage("--by takes %d keys at most; leave some out",
					     GROUPINGS_MAX);
		groups->by[groups->by_count++] = by;
	}
	return 0;
}

static int check_output(void)
{
	if (given.output && strchr(given.output, ',') && !strpbrk(given.output, "./"))
		return message_usage(
			"-o names a file here, and not columns as for sacct; use --long, or --format csv for all of them");
	if (given.waste && chosen_format() == FORMAT_HTML)
		return message_usage(
			"the waste is a table of text, csv or json; 'dramtally acct -o %s' has it in the overview",
			given.output);
	return given.format < 0
		       ? destination_check_ending(given.output, ".html, .json, .csv or .txt")
		       : 0;
}

static int check_query(const struct query *query, const struct groups *groups)
{
	bool is_overview = chosen_format() == FORMAT_HTML;

	if (query->steps && (groups->by_count || is_overview))
		return message_usage(
			"steps cannot be summed, since those that ran side by side share their traffic; ask for whole jobs");
	if (query->steps && (given.waste || query->sort >= SORT_ALLOCATED))
		return message_usage("steps have no allocation of their own; ask for whole jobs");
	if (is_overview && (groups->by_count || given.sort >= 0 || query->limit))
		return message_usage(
			"the overview has its own tables; leave out --by, --sort and --limit, or choose text, csv or json");
	if (groups->by_count && !groups_can_sort(groups, query->sort))
		return message_usage(
			"these sums have no %s; sort by jobs, core-hours, bytes, bandwidth, flops, intensity or waste",
			sort_names[query->sort]);
	return 0;
}

static int parse_query(struct query *query, struct groups *groups, struct arena *arena)
{
	*query = (struct query){ .steps = given.steps,
				 .reverse = given.reverse,
				 .limit = given.limit == NOT_GIVEN ? 0 : given.limit };
	*groups = (struct groups){ .wide = given.wide };
	if (acct_selection_parse(&given.selection, query, arena) ||
	    parse_groupings(groups, arena) || check_output())
		return EXIT_USAGE;
	if (given.sort >= 0)
		query->sort = given.sort;
	else if (!groups->by_count || !groups_can_sort(groups, SORT_START))
		query->sort = given.waste ? SORT_WASTE : groups->by_count ? SORT_BYTES : SORT_START;
	groups->with_waste = given.waste || query->sort >= SORT_WASTE;
	return check_query(query, groups);
}

static void print_table(FILE *out, const char *key, const struct table *table)
{
	struct terminal terminal = terminal_open(out);
	struct json_stream stream = { out };

	if (chosen_format() == FORMAT_CSV) {
		table_print_csv(out, table);
	} else if (chosen_format() == FORMAT_JSON) {
		json_stream_value(&stream, "schema", json_integer(JSON_SCHEMA));
		json_stream_table(&stream, key, table);
		json_stream_end(&stream);
	} else if (table->count) {
		table_print_text(&terminal, table);
	} else {
		message_note("no job in the ledger matches; 'dramtally acct ingest' adds new ones");
	}
}

/* On a terminal, show only the most relevant rows of a long list, unless --limit was given. */
static void shorten_for_terminal(struct listing *listing, const struct query *query, FILE *out)
{
	bool newest_are_last = query->sort == SORT_START && !query->reverse;

	if (listing->count <= ROWS_FOR_A_TERMINAL || given.limit != NOT_GIVEN ||
	    !isatty(fileno(out)))
		return;
	message_note("these are the %s %d of %zu rows; for the rest, add --limit 0",
		     newest_are_last ? "last" : "first", ROWS_FOR_A_TERMINAL, listing->count);
	if (newest_are_last)
		listing->keys += listing->count - ROWS_FOR_A_TERMINAL;
	listing->count = ROWS_FOR_A_TERMINAL;
}

/* The text has the worst rows, and below them the sum of all. */
static void answer_waste(FILE *out, struct ledger *ledger, const struct query *query,
			 struct groups *groups, struct arena *arena)
{
	bool is_text = chosen_format() == FORMAT_TEXT;
	struct terminal terminal = terminal_open(out);
	AUTO_LISTING struct listing jobs = {};
	struct waste_sums sums = { groups, &jobs };
	struct query worst = *query;
	struct table table;

	if (is_text && given.limit == NOT_GIVEN && query->sort >= SORT_WASTE)
		worst.limit = WORST_ROWS;
	if (groups->by_count) {
		groups_sum(groups, ledger, &worst, arena);
		listing_open_empty(&jobs, ledger, query);
		table = waste_table_of_sums(&sums);
	} else {
		listing_open(&jobs, ledger, &worst, arena);
		jobs.wide = given.wide;
		table = waste_table_of_jobs(&jobs);
	}
	if (is_text && (!groups->by_count || groups_by_host(groups)))
		groups->total = groups_total(ledger, query, arena);
	if (ledger->error)
		return;
	print_table(out, groups->by_count ? "groups" : "jobs", &table);
	if (!is_text || !table.count)
		return;
	terminal_end_line(&terminal);
	terminal_wrap(&terminal, STYLE_PLAIN, 0, "%s%s", waste_summary(&groups->total, arena),
		      worst.limit == table.count && !query->limit ? " For all rows, add --limit 0."
								  : "");
}

static void answer(FILE *out, struct ledger *ledger, const struct query *query,
		   struct groups *groups, struct arena *arena)
{
	AUTO_LISTING struct listing listing = {};
	struct table table;

	if (chosen_format() == FORMAT_HTML) {
		overview_print(out, ledger, query, arena);
		return;
	}
	if (given.waste) {
		answer_waste(out, ledger, query, groups, arena);
		return;
	}
	if (groups->by_count) {
		groups_sum(groups, ledger, query, arena);
		table = groups_table(groups);
	} else {
		listing_open(&listing, ledger, query, arena);
		listing.wide = given.wide;
		shorten_for_terminal(&listing, query, out);
		table = listing_table(&listing);
	}
	if (!ledger->error)
		print_table(out, groups->by_count ? "groups" : query_table(query), &table);
}

static int run_query(struct arena *arena, size_t count, char **operands)
{
	AUTO_LEDGER struct ledger ledger = {};
	struct replacement destination;
	struct settings settings;
	struct groups groups;
	struct query query;
	int status;

	if (parse_query(&query, &groups, arena))
		return EXIT_USAGE;
	acct_load_settings(&settings, given.ledger, arena);
	status = acct_open_for_query(&ledger, settings.ledger, &query, given.output);
	if (status)
		return status;
	if (destination_open(&destination, given.output, arena))
		return EXIT_FAILURE;
	answer(destination.file, &ledger, &query, &groups, arena);
	if (!ledger.error)
		return destination_close(&destination);
	if (destination.path)
		replace_abandon(&destination);
	return message_failure("%s", ledger.failure.text);
}

static int run_waste(struct arena *arena, size_t count, char **operands)
{
	given.waste = true;
	return run_query(arena, count, operands);
}

static const struct command waste_command = {
	.name = "waste",
	.summary = "list or sum what jobs held and did not use, worst first",
	.description =
		"Shows the core hours in which allocated cores were idle or waited for each other, and the memory that was asked for and not used, with each job's leading finding. Their sum counts unused memory as the cores that could have run in it. Hours that were bound by memory are shown too, and are no waste.\n"
		"Short jobs, jobs with GPUs, spare hardware threads and the default memory are spared. Idle cores and unused memory need Slurm's records: see 'dramtally acct ingest --help'.",
	.examples =
		(const struct command_example[]){
			{ "dramtally acct waste -S now-7days", "List last week's worst jobs." },
			{ "dramtally acct waste --by account", "Show whose jobs waste the most." },
			{},
		},
	.options =
		(const struct command_option[]){
			ACCT_SELECTION_OPTIONS(&given.selection),
			{ "format", 'f', "FORMAT", "what to write",
			  OPTION_CHOICE(&given.format, table_formats) },
			TABLE_OPTIONS,
			{},
		},
	.run = run_waste,
};

static const struct command_example examples[] = {
	{ "dramtally acct ingest", "Bring the ledger up to date with the dumps." },
	{ "dramtally acct -u ada -S now-7days", "List one user's jobs of the last week." },
	{ "dramtally acct --by user --limit 10", "Show who moves the most bytes." },
	{ "dramtally acct -S 01/01 -o overview.html", "Put this year's jobs on one roofline." },
	{},
};

DEFINE_COMMAND(acct) = {
	.name = "acct",
	.summary = ACCT_SUMMARY,
	.description =
		"Lists or sums the jobs in the ledger, an SQLite file that 'dramtally acct ingest' fills from the dumps. Without filters it shows everybody's jobs, of any time. A LIST has commas. Sums keep measured and estimated bytes apart, and say what share of Slurm's allocations left dumps.\n"
		"A TIME is written as for sacct: " DATE_FORMS ".\n"
		"The ledger is the file named by --ledger, DRAMTALLY_LEDGER or the site's settings, or else ~/.local/share/dramtally/ledger.db.",
	.examples = examples,
	.options = options,
	.subcommands = (const struct command *const[]){ &acct_ingest_command, &waste_command,
							&acct_explain_command, &acct_export_command,
							&acct_prune_command, &acct_retire_command,
							NULL },
	.run = run_query,
};
