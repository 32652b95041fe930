/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "preload/common/base/arena.h"

/*
 * A command is one descriptor, from which its parser, its --help, its manual page and its
 * completion are all made:
 *
 *	static struct { int format; const char *output; } given;
 *	static const char *const formats[] = { "text", "json", NULL };
 *
 *	static const struct command_option options[] = {
 *		{ "format", 'f', "FORMAT", "what to write", OPTION_CHOICE(&given.format, formats) },
 *		{ "output", 'o', "FILE", "write to FILE", OPTION_PATH(&given.output) },
 *		{},
 *	};
 *
 *	DEFINE_COMMAND(show) = { .name = "show", .options = options, .run = show, ... };
 */

/* What the shell offers for an option's value. */
enum completion {
	COMPLETE_CHOICES, /* the option's choices, if it has any */
	COMPLETE_FILES,
	COMPLETE_DIRECTORIES,
};

struct command_option {
	const char *name;  /* without its dashes; NULL ends a table */
	char letter;	   /* 0 for none */
	const char *value; /* its name in the help; NULL for a switch */
	const char *help;  /* a phrase, with no capital or full stop; the choices are added to it */

	/* Stores the text (NULL for a switch) and returns 0, or returns message_usage(). */
	int (*parse)(const struct command_option *option, const char *text);
	void *target;
	const char *const *choices; /* ends with NULL */
	enum completion completion;
};

/* The last part of an option's row. A target keeps its initial value if the option is not given. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): "type" is a type */
#define OPTION_OF(type, parser, where) .parse = (parser), .target = _Generic(where, type : where)
#define OPTION_SWITCH(where) OPTION_OF(bool *, option_parse_switch, where)
#define OPTION_TEXT(where) OPTION_OF(const char **, option_parse_text, where)
/* A text that the shell completes as the name of a file. */
#define OPTION_PATH(where) OPTION_TEXT(where), .completion = COMPLETE_FILES
/* May be repeated. */
#define OPTION_LIST(where) OPTION_OF(struct option_list *, option_parse_list, where)
/* The index of the choice, which is taken in any letter case. */
#define OPTION_CHOICE(where, names) OPTION_OF(int *, option_parse_choice, where), .choices = (names)
/* A whole number, 0 or more. */
#define OPTION_COUNT(where) OPTION_OF(uint64_t *, option_parse_count, where)
/* A real number above 0. */
#define OPTION_POSITIVE(where) OPTION_OF(double *, option_parse_positive, where)
/* Bytes, as size_parse() takes them. */
#define OPTION_SIZE(where) OPTION_OF(uint64_t *, option_parse_size, where)

struct option_list {
	const char **items;
	size_t count;
};

int option_parse_switch(const struct command_option *option, const char *text);
int option_parse_text(const struct command_option *option, const char *text);
int option_parse_list(const struct command_option *option, const char *text);
int option_parse_choice(const struct command_option *option, const char *text);
int option_parse_count(const struct command_option *option, const char *text);
int option_parse_positive(const struct command_option *option, const char *text);
int option_parse_size(const struct command_option *option, const char *text);

/*
 * The index of the text among the choices, in any letter case. Otherwise it says that "what" (such
 * as "--sort") has no such value, names the nearest and the rest, and returns -1.
 */
int option_find_choice(const char *what, const char *text, const char *const *choices);

struct command_example {
	const char *line; /* whole, as typed; NULL ends a table */
	const char *does; /* a sentence */
};

#define OPERANDS_ANY SIZE_MAX

struct command {
	const char *name;
	const char *summary;	 /* a phrase of 60 columns at most, with no capital or full stop */
	const char *description; /* unwrapped paragraphs, parted by "\n" */
	const char *exit_status; /* a sentence, if there is more to it than 0, 1 and 2 */
	const struct command_example *examples; /* at least one */

	const struct command_option *options;
	/* Further options that are made from another table. */
	const struct command_option *(*more_options)(struct arena *arena);

	const char *operands; /* as help shows them, such as "[PATH...]" */
	size_t least_operands;
	size_t most_operands;
	bool operands_are_command; /* the first operand ends our options */

	bool takes_any_option; /* every word but --help is an operand */
	bool hidden;	       /* for the build and the shell, not for people */

	/* Ends with NULL. A command that also has run() does that when none of these is named. */
	const struct command *const *subcommands;

	/*
	 * Gets the operands, which end with NULL, and returns the exit status. The arena lasts
	 * until exit, and the caller reports a failed write to stdout.
	 */
	int (*run)(struct arena *arena, size_t count, char **operands);
};

/*
 * Registers a top-level command. List its file in bin_dramtally_SOURCES, since the linker would not
 * take it from an archive.
 */
#define DEFINE_COMMAND(id)                                                               \
	static const struct command id##_descriptor;                                     \
	static const struct command *const id##_entry                                    \
		__attribute__((used, section("dramtally_commands"))) = &id##_descriptor; \
	static const struct command id##_descriptor

/* The command's options, its more_options and --help, as one table. */
const struct command_option *command_options(const struct command *command, struct arena *arena);

/* NULL if it has none of that name. */
const struct command *command_find_sub(const struct command *command, const char *name);

/* The descriptor of "dramtally" itself, with every command that DEFINE_COMMAND() registered. */
const struct command *root_command(struct arena *arena);
