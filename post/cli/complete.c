/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Tells completion.bash what can follow the words that have been typed. The answer is a line with
 * "words", "files", "folders" or "command N", and then the words, if any.
 */
#include "post/cli/command.h"
#include "preload/common/base/text.h"

static const struct command_option *option_with_value(const struct command *command,
						      const char *word, struct arena *arena)
{
	for (const struct command_option *option = command_options(command, arena); option->name;
	     option++) {
		bool is_long = text_starts_with(word, "--") && text_equal(word + 2, option->name);
		bool is_short = word[0] == '-' && word[1] && word[1] == option->letter && !word[2];

		if (option->value && (is_long || is_short))
			return option;
	}
	return NULL;
}

static void offer_values(const struct command_option *option)
{
	static const char *const kinds[] = {
		[COMPLETE_CHOICES] = "words",
		[COMPLETE_FILES] = "files",
		[COMPLETE_DIRECTORIES] = "folders",
	};

	puts(kinds[option->completion]);
	for (const char *const *choice = option->choices; choice && *choice; choice++)
		puts(*choice);
}

static void offer_options(const struct command *command, struct arena *arena)
{
	puts("words");
	for (const struct command_option *option = command_options(command, arena); option->name;
	     option++)
		printf("--%s\n", option->name);
}

static void offer_subcommands(const struct command *command)
{
	puts("words");
	for (const struct command *const *sub = command->subcommands; *sub; sub++)
		if (!(*sub)->hidden)
			puts((*sub)->name);
}

/* Moves past options and their values. Sets "pending" if the last word, being typed, is a value. */
static size_t skip_options(const struct command *command, char **words, size_t at, size_t last,
			   const struct command_option **pending, struct arena *arena)
{
	while (at < last) {
		const struct command_option *option = option_with_value(command, words[at], arena);

		if (command->operands_are_command &&
		    (words[at][0] != '-' || text_equal(words[at], "--")))
			break;
		at++;
		if (!option)
			continue;
		/* Bash makes three words of --name=value. */
		at += text_equal(words[at], "=");
		if (at++ >= last)
			*pending = option;
	}
	return at;
}

static int complete(struct arena *arena, size_t count, char **words)
{
	const struct command *command = root_command(arena), *sub;
	const struct command_option *pending = NULL;
	size_t last = count - 1, first = 0, at;

	while (first < last && (sub = command_find_sub(command, words[first]))) {
		command = sub;
		first++;
	}
	at = skip_options(command, words, first, last, &pending, arena);
	if (pending)
		offer_values(pending);
	else if (command->operands_are_command && (at < last || words[last][0] != '-'))
		printf("command %zu\n", at + text_equal(words[at], "--") + 1);
	else if (command->subcommands && first == last && words[last][0] != '-')
		offer_subcommands(command);
	else if (words[last][0] == '-' || !command->most_operands)
		offer_options(command, arena);
	else
		puts("files");
	return EXIT_SUCCESS;
}

static const struct command_example examples[] = {
	{ "dramtally complete-words -- report --format ''", "List the formats of a report." },
	{},
};

DEFINE_COMMAND(complete) = {
	.name = "complete-words",
	.summary = "tell the shell what the last of these words can be",
	.examples = examples,
	.operands = "-- WORD...",
	.least_operands = 1,
	.most_operands = OPERANDS_ANY,
	.hidden = true,
	.run = complete,
};
