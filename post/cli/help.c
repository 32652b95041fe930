/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/cli/help.h"

#include <ctype.h>

#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/word_list.h"

#define WIDTH 79
#define OPTION_COLUMN 26
#define COMMAND_COLUMN 14
#define EXAMPLE_COLUMN 6

/* Prints the label, and beside it (or below, if it is long) the text, wrapped at that column. */
static void print_entry(FILE *out, const char *label, int indent, const char *text)
{
	int column = fprintf(out, "%s", label);

	if (column > 0 && column + 2 > indent) {
		fputc('\n', out);
		column = 0;
	}
	while (*text) {
		int length = (int)strcspn(text, " \n");

		if (column > indent && column + 1 + length > WIDTH) {
			fputc('\n', out);
			column = 0;
		}
		column += fprintf(out, "%*s%.*s", column > indent ? 1 : indent - column, "", length,
				  text);
		text += length;
		if (*text == '\n') {
			fputs("\n\n", out);
			column = 0;
		}
		text += strspn(text, " \n");
	}
	fputc('\n', out);
}

const char *help_usage(const struct command *command, const char *path, struct arena *arena)
{
	if (!command->run)
		return FORMAT(arena, "%s COMMAND [ARGUMENT...]", path);
	return FORMAT(arena, "%s [OPTION...]%s%s", path, command->operands ? " " : "",
		      command->operands ? command->operands : "");
}

const char *help_of_option(const struct command_option *option, struct arena *arena)
{
	if (!option->choices)
		return option->help;
	return FORMAT(arena, "%s: %s", option->help,
		      words_join(arena, option->choices, ", ", " or "));
}

static void print_options(FILE *out, const struct command_option *option, struct arena *arena)
{
	fputs("\nOptions:\n", out);
	for (; option->name; option++) {
		const char *letter = option->letter ? FORMAT(arena, "-%c,", option->letter) : "";
		const char *value = option->value ? FORMAT(arena, " %s", option->value) : "";

		print_entry(out, FORMAT(arena, "  %3s --%s%s", letter, option->name, value),
			    OPTION_COLUMN, help_of_option(option, arena));
	}
}

static void print_subcommands(FILE *out, const struct command *const *sub, struct arena *arena)
{
	fputs("\nCommands:\n", out);
	for (; *sub; sub++)
		if (!(*sub)->hidden)
			print_entry(out, FORMAT(arena, "  %s", (*sub)->name), COMMAND_COLUMN,
				    (*sub)->summary);
}

static void print_examples(FILE *out, const struct command_example *example)
{
	fputs("\nExamples:\n", out);
	for (; example->line; example++) {
		fprintf(out, "  %s\n", example->line);
		print_entry(out, "", EXAMPLE_COLUMN, example->does);
	}
}

void help_print(FILE *out, const struct command *command, const char *path, struct arena *arena)
{
	fprintf(out, "Usage: %s\n", help_usage(command, path, arena));
	if (command->run && command->subcommands)
		fprintf(out, "       %s COMMAND [ARGUMENT...]\n", path);
	fprintf(out, "%c%s.\n", toupper(command->summary[0]), command->summary + 1);
	if (command->description) {
		fputc('\n', out);
		print_entry(out, "", 0, command->description);
	}
	if (command->subcommands)
		print_subcommands(out, command->subcommands, arena);
	print_options(out, command_options(command, arena), arena);
	if (command->examples)
		print_examples(out, command->examples);
	if (command->exit_status) {
		fputs("\nExit status:\n", out);
		print_entry(out, "", 2, command->exit_status);
	}
	if (command->subcommands)
		fprintf(out, "\n'%s COMMAND --help' describes a command.\n", path);
}
