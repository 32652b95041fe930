/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/commands/acct_selection.h"

#include <ctype.h>
#include <strings.h>

#include "post/slurm/states.h"
#include "post/util/dates.h"
#include "preload/common/support/message.h"

static int parse_time(const char *flag, const char *text, bool *is_given, time_t *result)
{
	*is_given = text;
	return text ? date_of_option(flag, text, result) : 0;
}

static int parse_state(const char **state)
{
	static const char *const usual[] = { "completed", "incomplete",	   "FAILED",  "CANCELLED",
					     "TIMEOUT",	  "OUT_OF_MEMORY", "RUNNING", NULL };
	const char *of_slurm = strcasecmp(*state, usual[0]) ? slurm_state_named(*state) : NULL;
	int index = of_slurm ? 0 : option_find_choice("--state", *state, usual);

	if (index < 0)
		return EXIT_USAGE;
	*state = of_slurm ?: usual[index];
	return 0;
}

int acct_selection_parse(const struct acct_selection *given, struct query *query,
			 struct arena *arena)
{
	const struct typed_list *states = &query->filters[FILTER_STATE];

	for (enum filter filter = 0; filter < FILTER_COUNT; filter++)
		FOR_EACH(list, given->filters[filter].items, given->filters[filter].count)
			query_add_filter(query, filter, *list, arena);
	FOR_EACH(state, states->items, states->count)
		if (parse_state(state))
			return EXIT_USAGE;
	if (parse_time("-S", given->start, &query->has_start, &query->start) ||
	    parse_time("-E", given->end, &query->has_end, &query->end))
		return EXIT_USAGE;
	if (query->has_start && query->has_end && query->start > query->end)
		return message_usage("-S '%s' is later than -E '%s'; swap them", given->start,
				     given->end);
	return 0;
}

int acct_open_for_query(struct ledger *ledger, const char *path, const struct query *query,
			const char *output)
{
	const struct typed_list *states = &query->filters[FILTER_STATE];

	if (ledger_open(ledger, path, LEDGER_READ) < 0)
		return message_failure("%s", ledger->failure.text);
	if (output && ledger_is_at(ledger, output))
		return message_usage("-o %s would overwrite the ledger; name another file", output);
	FOR_EACH(state, states->items, states->count)
		if (isupper((unsigned char)**state) &&
		    (query->steps || !ledger_ask_number(ledger, "SELECT 1 FROM allocations")))
			return message_usage(
				"%s is a state of Slurm's, which %s; ask for completed or incomplete",
				*state,
				query->steps ? "steps lack" : "this ledger has no records of");
	return 0;
}
