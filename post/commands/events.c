/* SPDX-License-Identifier: BSD-3-Clause */
#include <fnmatch.h>

#include "post/cli/command.h"
#include "post/launch/node_plan.h"
#include "post/output/terminal.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"
#include "preload/common/support/nearest.h"

#define SCOPE_COLUMN 2
#define DESCRIPTION_COLUMN 14

struct event_info {
	const char *name;
	const char *scope;
	const char *description;
};

static struct {
	bool names_only;
} given;

/*
 * A plain word matches anywhere in the name or the description. A pattern with wildcards must match
 * the whole name.
 */
static bool matches(const struct event_info *event, const char *pattern)
{
	if (strpbrk(pattern, "*?["))
		return fnmatch(pattern, event->name, FNM_CASEFOLD) == 0;
	return strcasestr(event->name, pattern) || strcasestr(event->description, pattern);
}

static void print_event(struct terminal *terminal, const struct event_info *event)
{
	terminal_print(terminal, STYLE_BOLD, "%s", event->name);
	terminal_end_line(terminal);
	if (given.names_only)
		return;
	terminal_move_to(terminal, SCOPE_COLUMN);
	terminal_print(terminal, STYLE_FAINT, "per %s", event->scope);
	terminal_move_to(terminal, DESCRIPTION_COLUMN);
	terminal_wrap(terminal, STYLE_PLAIN, DESCRIPTION_COLUMN, "%s", event->description);
}

static int list_events(struct arena *arena, size_t count, char **operands)
{
	struct nearest nearest = { .typed = count ? operands[0] : "" };
	struct terminal terminal = terminal_open(stdout);
	char *lines;

	if (node_list_events(&lines, arena) != 0)
		return EXIT_FAILURE;
	for (char *line; (line = strsep(&lines, "\n")) && *line;) {
		struct event_info event = { .name = strsep(&line, "\t") };

		event.scope = strsep(&line, "\t") ?: "";
		event.description = line ?: "";
		if (matches(&event, nearest.typed))
			print_event(&terminal, &event);
		else
			nearest_offer(&nearest, FORMAT(arena, "%.*s", (int)strcspn(event.name, ":"),
						       event.name));
	}
	if (terminal.lines > 0)
		return EXIT_SUCCESS;
	if (nearest.count > 0)
		return message_failure("no event of this node matches '%s'; did you mean %s?",
				       nearest.typed, nearest.names[0]);
	return message_failure(
		"no event of this node matches '%s'; 'dramtally check' says which counters it has",
		nearest.typed);
}

static const struct command_option options[] = {
	{ "names", 'n', NULL, "print the names alone", OPTION_SWITCH(&given.names_only) },
	{},
};

static const struct command_example examples[] = {
	{ "dramtally events", "Lists every event of this node." },
	{ "dramtally events fault", "Lists those that mention faults." },
	{},
};

DEFINE_COMMAND(events) = {
	.name = "events",
	.summary = "list the events that DRAMTALLY_EVENTS takes here",
	.description =
		"Lists the events that libpfm4, the kernel and the processor table know on this node, and says whether each is counted per thread or per socket. An event per socket stands for every channel of every socket.\n"
		"PATTERN, in any letter case, is a part of a name or description, or a whole name with the shell's wildcards. To see whether you may count an event, use 'dramtally check --events'.",
	.exit_status = "1 if no event matches.",
	.examples = examples,
	.options = options,
	.operands = "[PATTERN]",
	.most_operands = 1,
	.run = list_events,
};
