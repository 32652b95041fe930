/* SPDX-License-Identifier: BSD-3-Clause */
/* The kinds of value that an option can take. */
#include <math.h>
#include <strings.h>

#include "post/cli/command.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/message.h"
#include "preload/common/support/nearest.h"
#include "preload/common/support/units.h"
#include "preload/common/support/word_list.h"

int option_parse_switch(const struct command_option *option, const char *text)
{
	*(bool *)option->target = true;
	return 0;
}

int option_parse_text(const struct command_option *option, const char *text)
{
	*(const char **)option->target = text;
	return 0;
}

int option_parse_list(const struct command_option *option, const char *text)
{
	static struct arena arena;
	struct option_list *list = option->target;

	*APPEND(&arena, list->items, list->count) = text;
	return 0;
}

int option_find_choice(const char *what, const char *text, const char *const *choices)
{
	AUTO_ARENA struct arena arena = {};
	const char *nearest = nearest_of(text, choices);

	for (int i = 0; choices[i]; i++)
		if (strcasecmp(text, choices[i]) == 0)
			return i;
	message_usage("%s takes %s, not '%s'%s", what, words_join(&arena, choices, ", ", " or "),
		      text, nearest ? FORMAT(&arena, "; did you mean '%s'?", nearest) : "");
	return -1;
}

int option_parse_choice(const struct command_option *option, const char *text)
{
	AUTO_ARENA struct arena arena = {};
	int index = option_find_choice(FORMAT(&arena, "--%s", option->name), text, option->choices);

	if (index < 0)
		return EXIT_USAGE;
	*(int *)option->target = index;
	return 0;
}

int option_parse_count(const struct command_option *option, const char *text)
{
	if (text_to_u64(text, option->target) < 0)
		return message_usage("--%s takes a whole number such as 10, not '%s'", option->name,
				     text);
	return 0;
}

int option_parse_positive(const struct command_option *option, const char *text)
{
	char *end;
	double number = strtod(text, &end);

	if (*end || !isfinite(number) || number <= 0)
		return message_usage("--%s takes a number above 0 such as 2.5, not '%s'",
				     option->name, text);
	*(double *)option->target = number;
	return 0;
}

int option_parse_size(const struct command_option *option, const char *text)
{
	if (size_parse(text, option->target) < 0)
		return message_usage("--%s takes a size such as 512K or 32M, not '%s'",
				     option->name, text);
	return 0;
}
