/* SPDX-License-Identifier: BSD-3-Clause */
/* The input is a command line, with a word on each line. */
#include <string.h>

#include "post/cli/command.h"
#include "post/cli/dispatch.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/word_list.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool quiet;
static const char *name;
static int format;
static uint64_t number;
static double rate;

static int check_operands(struct arena *arena, size_t count, char **operands)
{
	if (count < 1 || count > 3 || count != words_count((const char *const *)operands))
		abort();
	return 0;
}

static const struct command_option options[] = {
	{ "quiet", 'q', NULL, "", OPTION_SWITCH(&quiet) },
	{ "name", 'n', "TEXT", "", OPTION_TEXT(&name) },
	{ "format", 'f', "F", "",
	  OPTION_CHOICE(&format, ((const char *const[]){ "text", "json", NULL })) },
	{ "count", 'c', "N", "", OPTION_COUNT(&number) },
	{ "size", 's', "SIZE", "", OPTION_SIZE(&number) },
	{ "rate", 'r', "RATE", "", OPTION_POSITIVE(&rate) },
	{},
};

static const struct command show = {
	.name = "show",
	.summary = "show",
	.examples = (const struct command_example[]){ { "show x", "Show x." }, {} },
	.options = options,
	.least_operands = 1,
	.most_operands = 3,
	.run = check_operands,
};

static const struct command root = {
	.name = "root",
	.summary = "root",
	.subcommands = (const struct command *const[]){ &show, NULL },
};

/* The fuzzer and the sanitizers report through descriptor 2 and their own copy of stderr. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	stdout = stderr = must_have(fopen("/dev/null", "we"));
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = {};
	char *text = NEW(&arena, char, size + 1), **words = NEW(&arena, char *, size + 2);

	memcpy(text, data, size);
	for (size_t i = 0; text; i++)
		words[i] = strsep(&text, "\n");
	command_dispatch(&root, "root", words, &arena);
	return 0;
}
