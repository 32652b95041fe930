/* SPDX-License-Identifier: BSD-3-Clause */
#include <inttypes.h>

#include "post/launch/cache_size.h"
#include "post/launch/launch.h"
#include "post/launch/node_plan.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"
#include "preload/common/translation/protocol.h"

static uint64_t given_cache;
static bool without_functions;

static const struct command_option options[] = {
	{ "no-functions", 0, NULL, "take no samples: there are then no functions, lines or loops",
	  OPTION_SWITCH(&without_functions) },
	{ "cache", 0, "SIZE",
	  "with --estimate, the cache that each rank gets, such as 8M (default: its share of the node's last level)",
	  OPTION_CACHE(&given_cache) },
	{},
};

/* Each rank works out its own share, since we may be in front of the launcher. */
static void describe_cache(struct arena *arena)
{
	struct measured_cache measured;
	struct plan plan;

	if (given_cache) {
		setenv(VARIABLE_RANK_CACHE, FORMAT(arena, "%" PRIu64, given_cache), 1);
		return;
	}
	if (!cache_size_may_be_measured(arena) || node_plan_get(&plan, NULL, arena) != 0)
		return;
	measured = cache_size_measured(&plan, arena);
	if (measured.measured_bytes != measured.reported_bytes)
		setenv(VARIABLE_MEASURED_CACHE,
		       FORMAT(arena, "%" PRIu64 ":%" PRIu64, measured.reported_bytes,
			      measured.measured_bytes),
		       1);
}

static int run(struct arena *arena, size_t count, char **operands)
{
	struct settings settings;

	launch_load_settings(&settings, arena);
	if (given_cache && !settings.estimate)
		return message_usage("--cache is for the model of an estimate; add --estimate");
	if (settings.estimate && !settings.disable)
		describe_cache(arena);
	setenv("DRAMTALLY_FUNCTIONS", without_functions ? "0" : "1", without_functions);
	return launch_command(NULL, operands, arena);
}

static const struct command_example examples[] = {
	{ "dramtally run ./app", "Profile a serial or OpenMP program." },
	{ "dramtally run mpirun -n 4 ./app", "Profile an MPI job, and print its summary." },
	{ "srun dramtally run ./app", "Profile each task; 'dramtally report' shows the result." },
	{ "dramtally run --estimate ./app",
	  "Also estimate its FLOPs and bytes, where there are no counters." },
	{},
};

DEFINE_COMMAND(run) = {
	.name = "run",
	.summary = "profile a command",
	.description =
		"Runs the command with dramtally's library added to LD_PRELOAD. Every program in it that uses MPI or OpenMP or does real work is recorded, behind a wrapper script too; shells, launchers and short-lived utilities are not.\n"
		"As a task of srun or mpirun, it becomes the command and prints nothing. Otherwise it waits, passes on signals, and prints the summary to standard error.\n"
		"Statically linked, set-user-ID and set-capability programs run as usual, but cannot be profiled.",
	.exit_status =
		"The command's own; 126 if it cannot be run, 127 if it is not found, 2 for bad usage.",
	.examples = examples,
	.options = options,
	.more_options = launch_options,
	.operands = "[--] COMMAND...",
	.least_operands = 1,
	.most_operands = OPERANDS_ANY,
	.operands_are_command = true,
	.run = run,
};
