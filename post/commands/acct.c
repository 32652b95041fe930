/* SPDX-License-Identifier: BSD-3-Clause */
/* The ledger's queries. acct_upkeep.c has the subcommands that change it. */
#include "post/commands/acct.h"

#include "post/accounting/groups_table.h"
#include "post/accounting/listing.h"
#include "post/accounting/overview.h"
#include "post/ledger/groups.h"
#include "post/output/destination.h"
#include "post/output/json.h"
#include "post/util/dates.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"

#define NOT_GIVEN UINT64_MAX
#define ROWS_FOR_A_TERMINAL 1000

enum format {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_HTML,
};

static const char *const formats[] = { "text", "csv", "json", "html", NULL };
static const char *const states[] = { "completed", "incomplete", NULL };

static struct {
	struct option_list filters[FILTER_COUNT], group_by;
	const char *start, *end, *output, *ledger;
	int format, sort;
	uint64_t limit;
	bool steps, reverse, wide, as_sacct;
} given = { .format = -1, .sort = -1, .limit = NOT_GIVEN };

#define FILTER(which) OPTION_LIST(&given.filters[FILTER_##which])

static const struct command_option options[] = {
	{ "jobs", 'j', "LIST", "these jobs: JOB, ARRAY, ARRAY_TASK or JOB.STEP", FILTER(JOB) },
	{ "user", 'u', "LIST", "these users' jobs, by name or number", FILTER(USER) },
	{ "accounts", 'A', "LIST", "these accounts' jobs", FILTER(ACCOUNT) },
	{ "partition", 'r', "LIST", "jobs in these partitions", FILTER(PARTITION) },
	{ "program", 0, "LIST", "jobs of these programs; * and ? match anything", FILTER(PROGRAM) },
	{ "name", 0, "LIST", "jobs with these names, likewise", FILTER(NAME) },
	{ "clusters", 'M', "LIST", "jobs on these clusters", FILTER(CLUSTER) },
	{ "state", 's', "STATE", "completed or incomplete jobs", FILTER(STATE) },
	{ "starttime", 'S', "TIME", "jobs that ran after this time", OPTION_TEXT(&given.start) },
	{ "endtime", 'E', "TIME", "jobs that ran before this time", OPTION_TEXT(&given.end) },
	{ "allusers", 'a', NULL, "as for sacct; the default here", OPTION_SWITCH(&given.as_sacct) },
	{ "allocations", 'X', NULL, "likewise", OPTION_SWITCH(&given.as_sacct) },
	{ "steps", 0, NULL, "a row for each step", OPTION_SWITCH(&given.steps) },
	{ "by", 'b', "LIST",
	  "sum by user, account, partition, program, name, cluster, processor, state, verdict, day or month",
	  OPTION_LIST(&given.group_by) },
	{ "sort", 0, "KEY", "the order, with the greatest amounts first",
	  OPTION_CHOICE(&given.sort, sort_names) },
	{ "reverse", 0, NULL, "the opposite order", OPTION_SWITCH(&given.reverse) },
	{ "limit", 0, "N", "only the first N rows; 0 for all", OPTION_COUNT(&given.limit) },
	{ "long", 'l', NULL, "more columns in the text", OPTION_SWITCH(&given.wide) },
	{ "format", 'f', "FORMAT", "a table, or the overview as html",
	  OPTION_CHOICE(&given.format, formats) },
	{ "output", 'o', "FILE", "write to FILE, whose extension can stand for --format",
	  OPTION_PATH(&given.output) },
	ACCT_LEDGER_OPTION(&given.ledger),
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

static int parse_time(const char *flag, const char *text, bool *is_given, time_t *result)
{
	*is_given = text;
	return text ? date_of_option(flag, text, result) : 0;
}

static int parse_filters(struct query *query, struct arena *arena)
{
	const struct filter_items *wanted_states = &query->filters[FILTER_STATE];

	for (enum filter filter = 0; filter < FILTER_COUNT; filter++)
		FOR_EACH(list, given.filters[filter].items, given.filters[filter].count)
			query_add_filter(query, filter, *list, arena);
	FOR_EACH(state, wanted_states->items, wanted_states->count) {
		int index = option_find_choice("--state", *state, states);

		if (index < 0)
			return EXIT_USAGE;
		*state = states[index];
	}
	if (parse_time("-S", given.start, &query->has_start, &query->start) ||
	    parse_time("-E", given.end, &query->has_end, &query->end))
		return EXIT_USAGE;
	if (query->has_start && query->has_end && query->start > query->end)
		return message_usage("-S '%s' is later than -E '%s'; swap them", given.start,
				     given.end);
	return 0;
}

static int parse_groupings(struct groups *groups, struct arena *arena)
{
	FOR_EACH(list, given.group_by.items, given.group_by.count) {
		char *rest = FORMAT(arena, "%s", *list);

		for (char *name; (name = strsep(&rest, ","));) {
			int by = option_find_choice("--by", text_trim(name), grouping_names);

			if (by < 0)
				return EXIT_USAGE;
			if (groups->by_count == GROUPINGS_MAX)
				return message_usage("--by takes %d keys at most; leave some out",
						     GROUPINGS_MAX);
			groups->by[groups->by_count++] = by;
		}
	}
	return 0;
}

static int parse_query(struct query *query, struct groups *groups, struct arena *arena)
{
	bool is_overview = chosen_format() == FORMAT_HTML;

	*query = (struct query){ .steps = given.steps,
				 .reverse = given.reverse,
				 .limit = given.limit == NOT_GIVEN ? 0 : given.limit };
	*groups = (struct groups){ .wide = given.wide };
	if (parse_filters(query, arena) || parse_groupings(groups, arena))
		return EXIT_USAGE;
	if (given.output && strchr(given.output, ',') && !strpbrk(given.output, "./"))
		return message_usage(
			"-o names a file here, and not columns as for sacct; use --long, or --format csv for all of them");
	if (given.format < 0 &&
	    destination_check_ending(given.output, ".html, .json, .csv or .txt"))
		return EXIT_USAGE;
	if (given.sort >= 0)
		query->sort = given.sort;
	else if (groups->by_count && !groups_can_sort(groups, SORT_START))
		query->sort = SORT_BYTES;
	if (query->steps && (groups->by_count || is_overview))
		return message_usage(
			"steps cannot be summed, since those that ran side by side share their traffic; ask for whole jobs");
	if (is_overview && (groups->by_count || given.sort >= 0 || query->limit))
		return message_usage(
			"the overview has its own tables; leave out --by, --sort and --limit, or choose text, csv or json");
	if (groups->by_count && !groups_can_sort(groups, query->sort))
		return message_usage(
			"these sums have no %s; sort by jobs, core-hours, bytes, bandwidth, flops or intensity",
			sort_names[query->sort]);
	return 0;
}

static void print_table(FILE *out, const char *key, const struct table *table)
{
	struct terminal terminal = terminal_open(out);
	struct json_stream stream = { out };

	if (chosen_format() == FORMAT_CSV) {
		table_print_csv(out, table);
	} else if (chosen_format() == FORMAT_JSON) {
		json_stream_value(&stream, "schema", json_integer(LEDGER_VERSION));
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

static void answer(FILE *out, struct ledger *ledger, const struct query *query,
		   struct groups *groups, struct arena *arena)
{
	AUTO_LISTING struct listing listing = {};
	struct table table;

	if (chosen_format() == FORMAT_HTML) {
		overview_print(out, ledger, query, arena);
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

	if (parse_query(&query, &groups, arena))
		return EXIT_USAGE;
	acct_load_settings(&settings, given.ledger, arena);
	if (ledger_open(&ledger, settings.ledger, LEDGER_READ) < 0)
		return message_failure("%s", ledger.failure.text);
	if (given.output && ledger_is_at(&ledger, given.output))
		return message_usage("-o %s would overwrite the ledger; name another file",
				     given.output);
	if (destination_open(&destination, given.output, arena))
		return EXIT_FAILURE;
	answer(destination.file, &ledger, &query, &groups, arena);
	if (!ledger.error)
		return destination_close(&destination);
	if (destination.path)
		replace_abandon(&destination);
	return message_failure("%s", ledger.failure.text);
}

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
		"Lists or sums the jobs in the ledger, an SQLite file that 'dramtally acct ingest' fills from the dumps. Without filters it shows everybody's jobs, of any time. A LIST has commas. Sums keep measured and estimated bytes apart.\n"
		"A TIME is written as for sacct: " DATE_FORMS ".\n"
		"The ledger is the file named by --ledger, DRAMTALLY_LEDGER or the site's settings, or else ~/.local/share/dramtally/ledger.db.",
	.examples = examples,
	.options = options,
	.subcommands = (const struct command *const[]){ &acct_ingest_command, &acct_prune_command,
							NULL },
	.run = run_query,
};
