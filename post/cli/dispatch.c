/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Parses a command line by a command's descriptor. This does not use getopt_long(), which accepts
 * any abbreviation, so that each new option could break somebody's script.
 */
#include "post/cli/dispatch.h"

#include "post/cli/help.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"
#include "preload/common/support/nearest.h"
#include "preload/common/support/word_list.h"

struct parser {
	const struct command *command;
	const char *path;
	const struct command_option *options;
	char **words; /* those not yet read */
	struct arena *arena;
	bool wants_help;
};

static int refuse_option(const struct parser *parser, const char *typed, const char *name)
{
	struct nearest nearest = { .typed = name };

	for (const struct command_option *option = parser->options; option->name; option++)
		nearest_offer(&nearest, option->name);
	if (nearest.count)
		return message_usage("unknown option '%s'; did you mean '--%s'?", typed,
				     nearest.names[0]);
	return message_usage("unknown option '%s'; '%s --help' lists the options", typed,
			     parser->path);
}

/* The value is what was attached to the option's own word, or NULL. */
static int apply_option(struct parser *parser, const struct command_option *option,
			const char *value)
{
	if (!option->value && value)
		return message_usage("--%s takes no value; leave out '=%s'", option->name, value);
	if (option->value && !value && *parser->words && !text_starts_with(*parser->words, "--"))
		value = *parser->words++;
	if (option->value && (!value || !*value))
		return message_usage("--%s needs a value: write --%s %s", option->name,
				     option->name, option->value);
	/* Only --help has no parser. */
	parser->wants_help |= !option->parse;
	return option->parse ? option->parse(option, value) : 0;
}

static int read_long_option(struct parser *parser, const char *word)
{
	const char *equals = strchrnul(word, '=');
	const char *typed = FORMAT(parser->arena, "%.*s", (int)(equals - word), word);

	for (const struct command_option *option = parser->options; option->name; option++)
		if (text_equal(option->name, typed + 2))
			return apply_option(parser, option, *equals ? equals + 1 : NULL);
	return refuse_option(parser, typed, typed + 2);
}

static int read_letters(struct parser *parser, const char *word)
{
	/* "-output" is far more often a mistyped --output than -o with the value "utput". */
	for (const struct command_option *option = parser->options; option->name; option++)
		if (text_equal(option->name, word + 1))
			return refuse_option(parser, word, word + 1);

	for (const char *letter = word + 1; *letter; letter++) {
		const struct command_option *option = parser->options;
		int status;

		while (option->name && option->letter != *letter)
			option++;
		if (!option->name)
			return refuse_option(parser, word, word + 1);
		if (option->value)
			return apply_option(parser, option, letter[1] ? letter + 1 : NULL);
		status = apply_option(parser, option, NULL);
		if (status)
			return status;
	}
	return 0;
}

static bool is_option(const struct command *command, const char *word)
{
	if (command->takes_any_option)
		return text_equal(word, "--help") || text_equal(word, "-h");
	return word[0] == '-' && word[1];
}

/* Applies the options and moves the operands, in their order, to the start of the words. */
static int read_words(struct parser *parser)
{
	char **operands = parser->words;
	bool options_ended = false;
	int status = 0;

	while (*parser->words && !status && !parser->wants_help) {
		char *word = *parser->words++;

		if (options_ended || !is_option(parser->command, word)) {
			*operands++ = word;
			options_ended |= parser->command->operands_are_command;
		} else if (text_equal(word, "--")) {
			options_ended = true;
		} else if (word[1] == '-') {
			status = read_long_option(parser, word);
		} else {
			status = read_letters(parser, word);
		}
	}
	*operands = NULL;
	return status;
}

static int refuse_command(const struct command *command, const char *path, const char *typed)
{
	struct nearest nearest = { .typed = typed };

	for (const struct command *const *sub = command->subcommands; *sub; sub++)
		if (!(*sub)->hidden)
			nearest_offer(&nearest, (*sub)->name);
	if (nearest.count)
		return message_usage("unknown command '%s'; did you mean '%s %s'?", typed, path,
				     nearest.names[0]);
	if (strchr(typed, '/') && text_equal(path, PACKAGE_NAME))
		return message_usage("'%s' is not a command; to profile it, use '%s run %s'", typed,
				     path, typed);
	return message_usage("unknown command '%s'; '%s --help' lists the commands", typed, path);
}

static int run_command(const struct command *command, const char *path, char **words,
		       struct arena *arena)
{
	struct parser parser = { command, path, command_options(command, arena), words, arena };
	int status = read_words(&parser);
	size_t count = words_count((const char *const *)words);

	if (status)
		return status;
	if (parser.wants_help) {
		help_print(stdout, command, path, arena);
		return EXIT_SUCCESS;
	}
	if (count > command->most_operands && command_find_sub(command, words[0]))
		return message_usage("options go after the command; write '%s %s' first", path,
				     words[0]);
	if (count > command->most_operands && command->subcommands)
		return refuse_command(command, path, words[0]);
	if (count > command->most_operands)
		return message_usage("unexpected '%s'; usage: %s", words[command->most_operands],
				     help_usage(command, path, arena));
	if (count < command->least_operands)
		return message_usage("too few arguments; usage: %s, as in '%s'",
				     help_usage(command, path, arena), command->examples->line);
	if (command->run)
		return command->run(arena, count, words);
	help_print(stderr, command, path, arena);
	return EXIT_USAGE;
}

int command_dispatch(const struct command *command, const char *path, char **words,
		     struct arena *arena)
{
	const struct command *sub;

	if (!command->subcommands || !words[0])
		return run_command(command, path, words, arena);
	if (text_equal(words[0], "help")) {
		size_t count = words_count((const char *const *)words);

		/* "help acct ingest" is "acct ingest --help". */
		memmove(words, words + 1, (count - 1) * sizeof(*words));
		words[count - 1] = FORMAT(arena, "--help");
		return command_dispatch(command, path, words, arena);
	}
	sub = command_find_sub(command, words[0]);
	if (sub)
		return command_dispatch(sub, FORMAT(arena, "%s %s", path, sub->name), words + 1,
					arena);
	if (!command->most_operands && words[0][0] != '-')
		return refuse_command(command, path, words[0]);
	return run_command(command, path, words, arena);
}
