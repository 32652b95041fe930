/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/launch/launch.h"

static int run(struct arena *arena, size_t count, char **operands)
{
	return launch_command(NULL, operands, arena);
}

static const struct command_example examples[] = {
	{ "dramtally run ./app", "Profile a serial or OpenMP program." },
	{ "dramtally run mpirun -n 4 ./app", "Profile an MPI job, and print its summary." },
	{ "srun dramtally run --functions ./app",
	  "Profile each task, down to its functions; 'dramtally report' shows the result." },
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
	.more_options = launch_options,
	.operands = "[--] COMMAND...",
	.least_operands = 1,
	.most_operands = OPERANDS_ANY,
	.operands_are_command = true,
	.run = run,
};
