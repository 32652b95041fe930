/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/acct.h"
#include "post/commands/acct_selection.h"
#include "post/feeds/archive.h"
#include "post/feeds/prometheus_feed.h"
#include "post/output/destination.h"
#include "preload/common/support/message.h"
#include "preload/common/support/units.h"

#define LEADERS_MAX 100

enum feed {
	FEED_PROMETHEUS,
	FEED_CLUSTERCOCKPIT,
};

static const char *const feeds[] = { "prometheus", "clustercockpit", NULL };

static struct {
	struct acct_selection selection;
	const char *output, *ledger;
	int feed;
	uint64_t leaders;
	bool quiet;
} given = { .leaders = 10 };

static int export_counters(struct ledger *ledger, struct arena *arena)
{
	struct replacement destination;

	if (destination_open(&destination, given.output, arena))
		return EXIT_FAILURE;
	prometheus_feed_print(destination.file, ledger, given.leaders, arena);
	if (!ledger->error)
		return destination_close(&destination);
	if (destination.path)
		replace_abandon(&destination);
	return message_failure("%s", ledger->failure.text);
}

static void print_left_out(size_t count, const char *why)
{
	if (count)
		printf(", %zu %s", count, why);
}

static int export_archive(struct ledger *ledger, const struct query *query)
{
	struct archive_counts counts = {};
	struct failure failure;

	if (archive_write(given.output, ledger, query, &counts, &failure) < 0)
		return message_failure("%s", failure.text);
	if (ledger->error)
		return message_failure("%s", ledger->failure.text);
	if (given.quiet)
		return EXIT_SUCCESS;
	printf("%s written", quantity_of((double)counts.of[ARCHIVE_WRITTEN], "job").text);
	print_left_out(counts.of[ARCHIVE_THERE], "there already");
	print_left_out(counts.of[ARCHIVE_NOT_ENDED], "not over yet");
	print_left_out(counts.of[ARCHIVE_NO_DUMPS], "without dumps");
	print_left_out(counts.of[ARCHIVE_NOT_COUNTED], "without bytes or FLOPs");
	print_left_out(counts.of[ARCHIVE_NO_NUMBER], "without a job number");
	printf("\n");
	return EXIT_SUCCESS;
}

static int check_options(const struct query *query)
{
	bool selects = query->has_start || query->has_end;

	FOR_EACH(filter, query->filters, FILTER_COUNT)
		selects |= filter->count > 0;
	if (given.feed == FEED_PROMETHEUS && selects)
		return message_usage(
			"Prometheus gets the totals of all jobs; choose among them by its labels");
	if (given.feed == FEED_CLUSTERCOCKPIT && !given.output)
		return message_usage("name the archive's directory with -o");
	if (query->steps)
		return message_usage("the archive holds whole jobs; leave the step out");
	if (given.leaders > LEADERS_MAX)
		return message_usage("--top takes %d at most, since each name is a series",
				     LEADERS_MAX);
	return 0;
}

static int run_export(struct arena *arena, size_t count, char **operands)
{
	AUTO_LEDGER struct ledger ledger = {};
	struct settings settings;
	struct query query = {};
	int status;

	if (acct_selection_parse(&given.selection, &query, arena) || check_options(&query))
		return EXIT_USAGE;
	acct_load_settings(&settings, given.ledger, arena);
	status = acct_open_for_query(&ledger, settings.ledger, &query, given.output);
	if (status)
		return status;
	return given.feed == FEED_PROMETHEUS ? export_counters(&ledger, arena)
					     : export_archive(&ledger, &query);
}

const struct command acct_export_command = {
	.name = "export",
	.summary = "feed Prometheus, or ClusterCockpit's job archive",
	.description =
		"For Prometheus, it writes a file for node_exporter's textfile collector: counters for each cluster and partition, which never fall, and the users, accounts and programs that wasted most in the last week.\n"
		"For ClusterCockpit, it adds the chosen jobs to the archive in the directory that -o names. That takes their dumps, with bytes and FLOPs, so export before you prune. Jobs that are there already are left alone.",
	.examples =
		(const struct command_example[]){
			{ "dramtally acct export -o dramtally.prom",
			  "Replace this file in one step." },
			{ "dramtally acct export -f clustercockpit -S now-2days -o job-archive",
			  "Add the latest jobs to an archive." },
			{},
		},
	.options =
		(const struct command_option[]){
			{ "format", 'f', "FORMAT", "what to write",
			  OPTION_CHOICE(&given.feed, feeds) },
			{ "output", 'o', "PATH", "the file, or the archive's directory",
			  OPTION_PATH(&given.output) },
			{ "top", 0, "N",
			  "how many users, accounts and programs Prometheus gets by name; 10 unless given",
			  OPTION_COUNT(&given.leaders) },
			{ "quiet", 'q', NULL, "do not print the counts",
			  OPTION_SWITCH(&given.quiet) },
			ACCT_SELECTION_OPTIONS(&given.selection),
			ACCT_LEDGER_OPTION(&given.ledger),
			{},
		},
	.run = run_export,
};
