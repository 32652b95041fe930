/* SPDX-License-Identifier: BSD-3-Clause */
#include <strings.h>

#include "post/analysis/runs/scaling.h"
#include "post/analysis/verdict/rules.h"
#include "post/commands/loaded_runs.h"
#include "post/commands/roof_options.h"
#include "post/output/destination.h"
#include "post/output/runs/scaling.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"

static const char *const format_names[] = { "text", "json", "csv", "html", "svg", NULL };
static void (*const printers[])(FILE *, const struct scaling *, struct arena *) = {
	scaling_print_text, scaling_print_json, scaling_print_csv,
	scaling_print_html, scaling_print_svg,
};

static struct {
	int format;
	const char *output;
	bool is_weak;
	double least_efficiency;
	struct roof_request roofs;
} given = { .format = -1, .least_efficiency = 0.7 };

/* A number of 1 or less without its sign could be a share, or a percentage. */
static int parse_efficiency(const struct command_option *option, const char *text)
{
	char *end;
	double percent = strtod(text, &end);
	bool has_sign = text_equal(end + strspn(end, " "), "%");

	if ((*end && !has_sign) || !(percent > (has_sign ? 0 : 1) && percent <= 100))
		return message_usage(
			"--efficiency takes a percentage up to 100, as in 70%%, and not '%s'",
			text);
	*(double *)option->target = percent / 100;
	return 0;
}

static const struct command_option options[] = {
	{ "weak", 0, NULL, "the problem grows with the cores, so the ideal is a constant time",
	  OPTION_SWITCH(&given.is_weak) },
	{ "efficiency", 0, "PERCENT", "the least that the size to ask for must keep (default: 70%)",
	  OPTION_OF(double *, parse_efficiency, &given.least_efficiency) },
	{ "format", 'f', "FORMAT", "what to write", OPTION_CHOICE(&given.format, format_names) },
	{ "output", 'o', "FILE", "write to FILE, whose extension can stand for --format",
	  OPTION_PATH(&given.output) },
	ROOF_OPTIONS(&given.roofs),
	{},
};

static int chosen_format(void)
{
	const char *dot = given.output ? strrchr(given.output, '.') : NULL;

	for (int format = 0; given.format < 0 && dot && format_names[format]; format++)
		if (strcasecmp(dot + 1, format_names[format]) == 0)
			return format;
	return MAX(given.format, 0);
}

static int load_totals(struct loaded_runs *loaded, const struct stored_runs *runs,
		       struct arena *arena)
{
	FOR_EACH(run, runs->items, runs->count)
		if (!loaded_runs_add(loaded, run, true, arena))
			return EXIT_FAILURE;
	return 0;
}

/* A batch script may launch each size in turn, so the steps of a lone job are the runs. */
static struct stored_runs steps_of(const struct stored_run *job, const struct model *model,
				   struct arena *arena)
{
	struct stored_runs steps = {};

	FOR_EACH(step, model->steps, model->step_count) {
		struct stored_run *run = APPEND(arena, steps.items, steps.count);

		*run = *job;
		run->step = FORMAT(arena, "%s", step->id);
	}
	return steps;
}

/* Only two runs need their profiles, and those take most of the time to load. */
static int load_whole(struct report *report, const struct scaled_run *run,
		      const struct stored_runs *runs, struct loaded_runs *loaded,
		      struct arena *arena)
{
	const struct stored_run *stored = runs->items;
	struct model *model;

	FOR_EACH(each, loaded->models, loaded->count)
		if (*each == run->model)
			stored += each - loaded->models;
	model = loaded_runs_add(loaded, stored, false, arena);
	if (!model)
		return EXIT_FAILURE;
	*report = report_of(model, &given.roofs);
	return 0;
}

static int run_scale(struct arena *arena, size_t count, char **operands)
{
	struct scaling scaling = { given.is_weak, given.least_efficiency };
	AUTO_LOADED_RUNS struct loaded_runs loaded = {};
	struct stored_runs runs = count ? (struct stored_runs){} : runs_in(NULL, arena);
	struct replacement destination;
	struct report base, largest;

	if (given.format < 0 &&
	    destination_check_ending(given.output, ".html, .svg, .json, .csv or .txt"))
		return EXIT_USAGE;
	if (roof_options_check(&given.roofs))
		return EXIT_FAILURE;
	if (!count)
		runs = runs_without_simulated(runs, arena);
	FOR_EACH(name, operands, count)
		runs_add_named(&runs, *name, true, arena);
	if (load_totals(&loaded, &runs, arena))
		return EXIT_FAILURE;
	if (loaded.count == 1 && loaded.models[0]->step_count > 1) {
		runs = steps_of(runs.items, loaded.models[0], arena);
		loaded_runs_free(&loaded);
		if (load_totals(&loaded, &runs, arena))
			return EXIT_FAILURE;
	}
	if (!scaling_arrange(&scaling, loaded.models, loaded.count, &given.roofs, arena))
		return message_failure(
			"scale needs finished native runs of two sizes or more; 'dramtally report --list' shows the runs, and 'dramtally compare' takes two of one size");
	if (load_whole(&base, scaling.base, &runs, &loaded, arena) ||
	    load_whole(&largest, scaling.largest, &runs, &loaded, arena))
		return EXIT_FAILURE;
	scaling_diagnose(&scaling, &base, &largest, arena);
	if (destination_open(&destination, given.output, arena))
		return EXIT_FAILURE;
	printers[chosen_format()](destination.file, &scaling, arena);
	return destination_close(&destination);
}

static const struct command_example examples[] = {
	{ "dramtally scale 4711 4712 4713", "Shows how three jobs of different sizes scale." },
	{ "dramtally scale --weak -o scaling.html study",
	  "Plots the weak scaling of all the runs in the directory study, or with that label." },
	{},
};

DEFINE_COMMAND(scale) = {
	.name = "scale",
	.summary = "show how a program scales, and what size to ask for",
	.description =
		"Holds runs of different numbers of ranks and threads against the smallest: speed-up, efficiencies, bandwidth, energy and core hours. It names the function that stops scaling and why, and the size to ask for.\n"
		"A RUN is a path, JOB[.STEP] in DRAMTALLY_DIR, or a label. A label or a directory of jobs stands for all its runs, and no RUN for all in DRAMTALLY_DIR. Of repeated runs the median counts. If there is only one job, its steps are the runs.",
	.examples = examples,
	.options = options,
	.operands = "[RUN...]",
	.most_operands = OPERANDS_ANY,
	.run = run_scale,
};
