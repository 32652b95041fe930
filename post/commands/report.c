/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/load/load.h"
#include "post/analysis/verdict/rules.h"
#include "post/cli/command.h"
#include "post/commands/report_list.h"
#include "post/commands/roof_options.h"
#include "post/dumps/locate.h"
#include "post/output/destination.h"
#include "post/output/format.h"
#include "post/util/dates.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"
#include "preload/common/support/word_list.h"
#include <strings.h>

#define RUNS_LISTED 20

static const struct format *const formats[] = {
	&format_text, &format_json, &format_csv,	&format_html,
	&format_svg,  &format_line, &format_prometheus, &format_folded,
};

static const struct view *const views[] = {
	&job_view,   &step_view,   &node_view,	 &socket_view,	  &channel_view,
	&rank_view,  &thread_view, &region_view, &function_view,  &call_view,
	&event_view, &time_view,   &metric_view, &finding_view,	  &line_view,
	&loop_view,  &caller_view, &wait_view,	 &call_site_view, &level_view,
};

static struct {
	int format, view;
	const char *output, *before;
	uint64_t top;
	bool verbose;
	bool list;
	struct load_request request;
	struct roof_request roofs;
} given = { .format = -1, .view = -1 };

static const struct command_option *make_options(struct arena *arena)
{
	static const char *format_names[ARRAY_SIZE(formats) + 1],
		*view_names[ARRAY_SIZE(views) + 1];
	static const struct command_option options[] = {
		{ "format", 'f', "FORMAT", "what to write",
		  OPTION_CHOICE(&given.format, format_names) },
		{ "by", 'b', "WHAT", "a table with a row for each",
		  OPTION_CHOICE(&given.view, view_names) },
		{ "top", 0, "N", "only the first N rows of that table", OPTION_COUNT(&given.top) },
		{ "job", 'j', "JOB[.STEP]",
		  "this job, array task, step or label, and not the newest",
		  OPTION_TEXT(&given.request.job) },
		{ "list", 0, NULL, "list the runs, the newest first, with their labels",
		  OPTION_SWITCH(&given.list) },
		{ "before", 0, "TIME",
		  "if its number was used again, the job that began before then",
		  OPTION_TEXT(&given.before) },
		{ "with", 0, "PATH",
		  "pair it with this simulated or native run, even if they differ",
		  OPTION_PATH(&given.request.with) },
		{ "output", 'o', "FILE", "write to FILE, whose extension can stand for --format",
		  OPTION_PATH(&given.output) },
		{ "verbose", 'v', NULL, "leave nothing out of the summary to fit the screen",
		  OPTION_SWITCH(&given.verbose) },
		ROOF_OPTIONS(&given.roofs),
		{},
	};

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		format_names[i] = formats[i]->name;
	for (size_t i = 0; i < ARRAY_SIZE(views); i++)
		view_names[i] = views[i]->name;
	return options;
}

static const struct format *chosen_format(void)
{
	if (given.format >= 0)
		return formats[given.format];
	FOR_EACH(format, formats, ARRAY_SIZE(formats)) {
		const char *extension = (*format)->extension;

		if (given.output && extension &&
		    strcasecmp(strrchr(given.output, '.') ?: "", extension) == 0)
			return *format;
	}
	return &format_text;
}

static int write_report(const struct format *format, const struct report *report,
			struct arena *arena)
{
	const char *obstacle = format->obstacle ? format->obstacle(report, arena) : NULL;
	struct replacement destination;

	if (obstacle)
		return message_failure("%s", obstacle);
	if (destination_open(&destination, given.output, arena))
		return EXIT_FAILURE;
	format->print(destination.file, report, arena);
	return destination_close(&destination);
}

static const char *describe_selection(char **operands, size_t count, struct arena *arena)
{
	const struct load_request *request = &given.request;
	const char *text = count > 1 ? " PATH..." : "";

	if (count == 1)
		text = FORMAT(arena, " %s", words_quote(arena, operands[0]));
	if (request->job)
		text = FORMAT(arena, "%s --job %s", text, words_quote(arena, request->job));
	if (given.before)
		text = FORMAT(arena, "%s --before %s", text, words_quote(arena, given.before));
	if (request->with)
		text = FORMAT(arena, "%s --with %s", text, words_quote(arena, request->with));
	return text;
}

static int complete_request(struct load_request *request, char **operands, size_t count,
			    struct arena *arena)
{
	struct job_location location;
	time_t before = 0;

	if (given.before && date_of_option("--before", given.before, &before))
		return EXIT_USAGE;
	/* "report 4711", as "compare" takes it. */
	if (count == 1 && !request->job && !strchr(operands[0], '/') &&
	    !text_ends_with(operands[0], ".dump") && access(operands[0], F_OK) < 0)
		request->job = operands[--count];
	location = dumps_locate(request->job, arena);
	if (location.is_not_in_spool && request->job && !count)
		return message_failure(
			"no job %s in %s: it was not recorded, has been pruned, or is another user's",
			request->job, location.dir);
	request->dir = location.dir;
	request->job = count ? dumps_locate_in(operands[0], request->job, arena).job : location.job;
	request->paths = (const char *const *)operands;
	request->path_count = count;
	request->options = (struct load_options){ .follow_no_links = location.is_anothers && !count,
						  .show_progress = true,
						  .before = (double)before };
	return 0;
}

static int list_runs(const struct format *format, size_t count, char **operands,
		     struct arena *arena)
{
	struct replacement destination;

	if (!format->takes_view || given.view >= 0 || given.request.job || given.request.with ||
	    count > 1)
		return message_usage(
			"--list takes one directory of jobs at most, --top, and text, json or csv");
	if (count && !catalogue_is_dir(operands[0]))
		return message_failure(
			"%s is no directory of jobs; name one that 'dramtally run -o' wrote to",
			operands[0]);
	if (destination_open(&destination, given.output, arena))
		return EXIT_FAILURE;
	report_list(destination.file, runs_in(count ? operands[0] : NULL, arena),
		    given.top
			    ?: format == &format_text ? RUNS_LISTED
						      : SIZE_MAX,
		    format, arena);
	return destination_close(&destination);
}

/* A word that is a label, and no job, directory or dump, stands for the newest run with that label.
 */
static void resolve_label(struct load_request *request, char **operands, size_t *count,
			  struct arena *arena)
{
	struct stored_runs runs = {};

	if (request->job && *count == 1)
		runs = runs_with_label(operands[0], request->job, arena);
	else if (*count == (request->job ? 0 : 1))
		runs_add_named(&runs, request->job ?: operands[0], false, arena);
	if (!runs.count || !*runs.items->label)
		return;
	if (!request->job)
		*count = 0;
	request->job = runs.items[runs.count - 1].name;
}

static int run_report(struct arena *arena, size_t count, char **operands)
{
	const char *selection = describe_selection(operands, count, arena);
	const struct format *format = chosen_format();
	AUTO_MODEL struct model *model = NULL;
	struct failure failure;
	struct report report;
	int status;

	if (given.format < 0 &&
	    destination_check_ending(given.output,
				     ".html, .svg, .json, .csv, .prom, .folded or .txt"))
		return EXIT_USAGE;
	if (given.list)
		return list_runs(format, count, operands, arena);
	if (given.view >= 0 && !format->takes_view)
		return message_usage(
			"--format %s has no use for --by: leave that out, or choose text, json or csv",
			format->name);
	if (given.top && given.view < 0)
		return message_usage(
			"--top cuts a table short: choose one with --by, as in '--by line --top 10'");
	if (roof_options_check(&given.roofs))
		return EXIT_FAILURE;
	resolve_label(&given.request, operands, &count, arena);
	status = complete_request(&given.request, operands, count, arena);
	if (status)
		return status;
	if (model_load(&given.request, &model, &failure) < 0)
		return message_failure("%s", failure.text);
	report = report_of(model, &given.roofs);
	report.view = given.view >= 0 ? views[given.view] : NULL;
	report.top = given.top;
	report.verbose = given.verbose;
	report.selection = selection;
	return write_report(format, &report, arena);
}

static const struct command_example examples[] = {
	{ "dramtally report", "Sums up the newest job on one screen." },
	{ "dramtally report --by socket --job 4711", "Shows each socket of job 4711." },
	{ "dramtally report --by loop --top 5", "Describes the five costliest loops." },
	{ "dramtally report --list", "Lists the runs, with their labels." },
	{ "dramtally report -o report.html", "Writes a page to send to a colleague." },
	{ "dramtally report --format csv --by time", "Prints the timeline, for pandas." },
	{},
};

DEFINE_COMMAND(report) = {
	.name = "report",
	.summary = "say what a job moved and computed, and what to fix",
	.description =
		"Merges the dumps of a job and prints its DRAM bandwidth, FLOPs and arithmetic intensity, where its time went, what limits it, and what to fix. Each figure says where it came from; one that is missing says why, and what would mend that. The job may still be running, or have been killed.\n"
		"A PATH is a dump, or the directory of a step, of a job or of many jobs; a name that is no file stands for --job. Without one, it is the newest job in DRAMTALLY_DIR (./dramtally-out). If a matching simulated run is there too, it fills in what the native run lacks.",
	.examples = examples,
	.more_options = make_options,
	.operands = "[PATH...]",
	.most_operands = OPERANDS_ANY,
	.run = run_report,
};
