/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/cli/command.h"

#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"

extern const struct command *const __start_dramtally_commands[] __attribute__((weak));
extern const struct command *const __stop_dramtally_commands[] __attribute__((weak));

static int print_version(const struct command_option *option, const char *text)
{
	puts(PACKAGE_STRING);
	exit(message_close_stdout(EXIT_SUCCESS));
}

static const struct command_option root_options[] = {
	{ "version", 'V', NULL, "show the version", print_version },
	{},
};

static const struct command_example examples[] = {
	{ "dramtally run mpirun -n 4 ./app", "Profile a job, and print its summary when it ends." },
	{ "srun dramtally run ./app", "Profile each task of a Slurm step." },
	{ "dramtally report", "Show the newest job again." },
	{},
};

static int by_name(const void *a, const void *b)
{
	const struct command *const *first = a, *const *second = b;

	return strcmp((*first)->name, (*second)->name);
}

const struct command *root_command(struct arena *arena)
{
	size_t count = __stop_dramtally_commands - __start_dramtally_commands;
	const struct command **commands = NEW(arena, const struct command *, count + 1);
	struct command *root = NEW(arena, struct command, 1);

	for (size_t i = 0; i < count; i++)
		commands[i] = __start_dramtally_commands[i];
	qsort(commands, count, sizeof(*commands), by_name);
	*root = (struct command){
		.name = PACKAGE_NAME,
		.summary = "DRAM bandwidth and arithmetic intensity of MPI and OpenMP jobs",
		.description =
			"dramtally tells you how many bytes an unmodified job moved to and from DRAM, at what rate, and how many FLOPs it did for each. Every figure says where it came from.",
		.examples = examples,
		.options = root_options,
		.subcommands = commands,
	};
	return root;
}

const struct command_option *command_options(const struct command *command, struct arena *arena)
{
	static const struct command_option common[] = {
		{ "help", 'h', NULL, "show this help", NULL },
		{},
	};
	const struct command_option *tables[] = {
		command->options,
		command->more_options ? command->more_options(arena) : NULL,
		common,
	};
	struct command_option *options = NULL;
	size_t count = 0;

	FOR_EACH(table, tables, ARRAY_SIZE(tables))
		for (const struct command_option *option = *table; option && option->name; option++)
			*APPEND(arena, options, count) = *option;
	*APPEND(arena, options, count) = (struct command_option){};
	return options;
}

const struct command *command_find_sub(const struct command *command, const char *name)
{
	for (const struct command *const *sub = command->subcommands; sub && *sub; sub++)
		if (text_equal(name, (*sub)->name))
			return *sub;
	return NULL;
}
