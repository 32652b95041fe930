/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes the manual pages from the commands' descriptors. The build runs this. */
#include <errno.h>
#include <string.h>

#include "post/cli/command.h"
#include "post/cli/help.h"
#include "preload/common/settings/settings.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"

struct man_page {
	FILE *out;
	struct arena *arena;
};

/*
 * Writes a line of roff macros, if one is given, and then the text, escaped so that roff prints it
 * as it is.
 */
static void put(const struct man_page *page, const char *macros, const char *font, const char *text)
{
	static const char *const escapes[128] = {
		['-'] = "\\-",	 ['\\'] = "\\e",  ['\''] = "\\(aq",	 ['`'] = "\\(ga",
		['~'] = "\\(ti", ['^'] = "\\(ha", ['\n'] = "\n.PP\n\\&",
	};

	fprintf(page->out, "%s%s\\&%s", macros, macros[0] ? "\n" : "", font);
	for (const unsigned char *letter = (const unsigned char *)text; *letter; letter++)
		if (*letter < ARRAY_SIZE(escapes) && escapes[*letter])
			fputs(escapes[*letter], page->out);
		else
			fputc(*letter, page->out);
	fputs(font[0] ? "\\fR\n" : "\n", page->out);
}

static void put_text(const struct man_page *page, const char *macros, const char *text)
{
	put(page, macros, "", text);
}

static void put_entry(const struct man_page *page, const char *term, const char *text)
{
	put(page, ".TP", "\\fB", term);
	put_text(page, "", text);
}

static void put_options(const struct man_page *page, const struct command *command)
{
	struct arena *arena = page->arena;

	for (const struct command_option *option = command_options(command, arena); option->name;
	     option++)
		put_entry(page,
			  FORMAT(arena, "%s--%s%s%s",
				 option->letter ? FORMAT(arena, "-%c, ", option->letter) : "",
				 option->name, option->value ? " " : "",
				 option->value ? option->value : ""),
			  help_of_option(option, arena));
}

static void put_examples(const struct man_page *page, const struct command *command)
{
	for (const struct command_example *example = command->examples; example && example->line;
	     example++)
		put_entry(page, example->line, example->does);
}

static void put_subcommand(const struct man_page *page, const struct command *sub,
			   const char *parent)
{
	const char *path = FORMAT(page->arena, "%s %s", parent, sub->name);

	put_text(page, ".SS", help_usage(sub, path, page->arena));
	put_text(page, "", sub->description ? sub->description : sub->summary);
	put_options(page, sub);
	put_examples(page, sub);
	if (sub->exit_status)
		put_text(page, ".PP\nExit status:", sub->exit_status);
}

static void put_overview(const struct man_page *page, const struct command *root)
{
	fputs(".SH COMMANDS\n", page->out);
	for (const struct command *const *sub = root->subcommands; *sub; sub++)
		if (!(*sub)->hidden)
			put_entry(page, FORMAT(page->arena, "%s-%s(1)", root->name, (*sub)->name),
				  (*sub)->summary);
	fputs(".SH ENVIRONMENT\n", page->out);
	FOR_EACH(setting, settings_table, SETTING_COUNT)
		put_entry(page, setting->variable,
			  FORMAT(page->arena, "%s. It takes %s%s%s.", setting->help,
				 setting_expects(setting),
				 setting->fallback[0] ? "; the default is " : "",
				 setting->fallback));
	put_entry(page, "NO_COLOR", "print no colours, even to a terminal");
}

static void put_page(const struct man_page *page, const struct command *command, const char *title,
		     bool is_root)
{
	const char *path = is_root ? title : FORMAT(page->arena, PACKAGE_NAME " %s", command->name);

	fprintf(page->out, ".TH %s 1 \"\" \"" PACKAGE_STRING "\" \"User Commands\"\n.nh\n.ad l\n",
		title);
	put_text(page, ".SH NAME", FORMAT(page->arena, "%s - %s", title, command->summary));
	put(page, ".SH SYNOPSIS", "\\fB", help_usage(command, path, page->arena));
	if (command->description)
		put_text(page, ".SH DESCRIPTION", command->description);
	fputs(".SH OPTIONS\n", page->out);
	put_options(page, command);
	if (is_root) {
		put_overview(page, command);
	} else if (command->subcommands) {
		fputs(".SH COMMANDS\n", page->out);
		for (const struct command *const *sub = command->subcommands; *sub; sub++)
			put_subcommand(page, *sub, path);
	}
	put_text(page, ".SH EXIT STATUS",
		 command->exit_status ? command->exit_status
				      : "0 on success, 1 on failure, 2 for bad usage.");
	fputs(".SH EXAMPLES\n", page->out);
	put_examples(page, command);
	put_text(page, ".SH SEE ALSO",
		 is_root ? "The pages under share/doc/dramtally." : "dramtally(1)");
}

static int write_page(const char *directory, const struct command *command, bool is_root,
		      struct arena *arena)
{
	const char *title =
		is_root ? command->name : FORMAT(arena, PACKAGE_NAME "-%s", command->name);
	const char *path = FORMAT(arena, "%s/%s.1", directory, title);
	struct man_page page = { fopen(path, "we"), arena };

	if (page.out)
		put_page(&page, command, title, is_root);
	if (!page.out || fclose(page.out) != 0)
		return message_failure(
			"cannot write %s: %s; name a directory that you can write to", path,
			strerror(errno));
	return 0;
}

static int write_manual(struct arena *arena, size_t count, char **operands)
{
	const struct command *root = root_command(arena);
	int status = write_page(operands[0], root, true, arena);

	for (const struct command *const *sub = root->subcommands; *sub && !status; sub++)
		if (!(*sub)->hidden)
			status = write_page(operands[0], *sub, false, arena);
	return status;
}

static const struct command_example examples[] = {
	{ "dramtally write-manual man1", "Write the pages into the directory man1." },
	{},
};

DEFINE_COMMAND(manual) = {
	.name = "write-manual",
	.summary = "write the manual pages",
	.examples = examples,
	.operands = "DIR",
	.least_operands = 1,
	.most_operands = 1,
	.hidden = true,
	.run = write_manual,
};
