/* SPDX-License-Identifier: BSD-3-Clause */
#include <math.h>
#include <strings.h>

#include "post/analysis/runs/compare.h"
#include "post/analysis/runs/gates.h"
#include "post/analysis/verdict/rules.h"
#include "post/cli/command.h"
#include "post/commands/loaded_runs.h"
#include "post/output/runs/changes.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"

static const char *const format_names[] = { "text", "json", "csv", NULL };
static void (*const printers[])(FILE *, const struct comparison *, struct arena *) = {
	changes_print_text,
	changes_print_json,
	changes_print_csv,
};

/* What a limit without a name applies to. */
static const char *const usual_gates[] = { "elapsed_seconds", "dram_bytes", "flops" };

static struct {
	int format;
	bool all;
	struct option_list limits;
} given;

static const struct command_option options[] = {
	{ "format", 'f', "FORMAT", "what to write", OPTION_CHOICE(&given.format, format_names) },
	{ "all", 0, NULL,
	  "a directory of jobs stands for all of them, as repeats, and not for the newest",
	  OPTION_SWITCH(&given.all) },
	{ "fail-above", 0, "[METRIC=]PERCENT",
	  "fail if B is worse than A by more than this, in that metric or else in time, bytes or FLOPs; may be repeated",
	  OPTION_LIST(&given.limits) },
	{},
};

struct gates {
	struct gate *items;
	size_t count;
};

static int parse_percent(const char *text, double *share)
{
	char *end;

	*share = strtod(text, &end) / 100;
	if (end != text && isfinite(*share) && *share >= 0 &&
	    (!*end || text_equal(end + strspn(end, " "), "%")))
		return 0;
	return message_usage(
		"--fail-above takes a percentage of 0 or more, as in 5%% or dram_bytes=5%%, and not '%s'",
		text);
}

/* A limit that names its metric replaces a general one, in whichever order they come. */
static void add_gate(struct gates *gates, struct gate gate, struct arena *arena)
{
	FOR_EACH(other, gates->items, gates->count) {
		if (!text_equal(other->name, gate.name))
			continue;
		if (other->optional || !gate.optional)
			*other = gate;
		return;
	}
	*APPEND(arena, gates->items, gates->count) = gate;
}

static int parse_limit(struct gates *gates, char *limit, struct arena *arena)
{
	const char *const *names = comparison_gate_names(arena);
	char *name = strchr(limit, '=') ? text_trim(strsep(&limit, "=")) : NULL;
	double most;
	int index;

	if (parse_percent(text_trim(limit), &most))
		return EXIT_USAGE;
	if (!name) {
		FOR_EACH(usual, usual_gates, ARRAY_SIZE(usual_gates))
			add_gate(gates, (struct gate){ *usual, most, .optional = true }, arena);
		return 0;
	}
	index = option_find_choice("--fail-above", name, names);
	if (index < 0)
		return EXIT_USAGE;
	add_gate(gates, (struct gate){ names[index], most }, arena);
	return 0;
}

static int load_side(struct side *side, char **names, size_t name_count, struct loaded_runs *loaded,
		     struct arena *arena)
{
	struct stored_runs runs = {};
	struct report *reports = NULL;
	size_t count = 0;

	FOR_EACH(name, names, name_count)
		runs_add_named(&runs, *name, given.all, arena);
	FOR_EACH(run, runs.items, runs.count) {
		struct model *model = loaded_runs_add(loaded, run, false, arena);

		if (!model)
			return EXIT_FAILURE;
		/* It would pass for a repeat without noise. */
		FOR_EACH(earlier, reports, count)
			if (text_equal(earlier->model->job.id, model->job.id) &&
			    earlier->model->job.begin_time == model->job.begin_time)
				return message_failure(
					"job %s is named twice on one side; name each run once",
					model->job.id);
		*APPEND(arena, reports, count) = report_of(model, &(struct roof_request){});
	}
	*side = side_of(reports, count);
	return 0;
}

/* How many of the operands are A's; 0 if that is not clear. */
static size_t count_of_a(size_t count, char **operands)
{
	for (size_t i = 1; i + 1 < count; i++)
		if (strcasecmp(operands[i], "vs") == 0 || strcasecmp(operands[i], "vs.") == 0)
			return i;
	return count == 2;
}

static int run_compare(struct arena *arena, size_t count, char **operands)
{
	AUTO_LOADED_RUNS struct loaded_runs loaded = {};
	size_t of_a = count_of_a(count, operands), first_of_b = of_a + (count > 2);
	struct side a = {}, b = {};
	struct comparison comparison;
	struct gates gates = {};

	if (!of_a)
		return message_usage(
			"write 'vs' between the runs of A and those of B, as in '4711 4712 vs 4713 4714'");
	FOR_EACH(limit, given.limits.items, given.limits.count) {
		if (parse_limit(&gates, FORMAT(arena, "%s", *limit), arena))
			return EXIT_USAGE;
	}
	if (load_side(&a, operands, of_a, &loaded, arena) ||
	    load_side(&b, operands + first_of_b, count - first_of_b, &loaded, arena))
		return EXIT_FAILURE;
	comparison = comparison_of(a, b, arena);
	comparison_judge(&comparison, gates.items, gates.count, arena);
	printers[given.format](stdout, &comparison, arena);
	if (!comparison.failed)
		return 0;
	fflush(stdout);
	FOR_EACH(gate, gates.items, gates.count) {
		if (gate->outcome == GATE_FAILED)
			return message_failure("B is worse than --fail-above allows: %s",
					       gate->message);
	}
	return message_failure(
		"--fail-above cannot judge these runs: compare complete runs that were measured in the same way");
}

static const struct command_example examples[] = {
	{ "dramtally compare 4711 4712", "Shows what changed from job 4711 to job 4712." },
	{ "dramtally compare before after",
	  "Tells what really changed between the runs with these two labels." },
	{ "dramtally compare --fail-above dram_bytes=2% baseline dramtally-out",
	  "Fails if the newest job in dramtally-out moves over 2% more than that in baseline." },
	{},
};

DEFINE_COMMAND(compare) = {
	.name = "compare",
	.summary = "show what changed between two runs",
	.description =
		"Puts two runs side by side: time, bytes, FLOPs, intensity and efficiencies, for the job and for its costliest regions, functions and loops, also across a rebuild. It says which findings went away, and notes where the runs differ in ranks, input, machine or quality.\n"
		"Each of A and B is a path, JOB[.STEP] in DRAMTALLY_DIR, or a label, which stands for all its runs. Several runs of a side are repeats, by which a real change is told from noise.\n"
		"With --fail-above it is a regression gate. Worse means higher for a cost, such as time or bytes, and lower for a rate, an intensity or an efficiency.",
	.exit_status = "1 also if a limit was exceeded, or could not be judged.",
	.examples = examples,
	.options = options,
	.operands = "A B | A... vs B...",
	.least_operands = 2,
	.most_operands = OPERANDS_ANY,
	.run = run_compare,
};
