/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/util/typed_list.h"

#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

static char *without(char *text, char first, char last)
{
	size_t length = strlen(text);

	if (length < 2 || text[0] != first || text[length - 1] != last)
		return text;
	text[length - 1] = '\0';
	return text_trim(text + 1);
}

/* Those of a pattern such as [a-c] stay. */
static char *without_brackets(char *text)
{
	bool is_pattern = strchr(text, '-') && !strpbrk(text, ",; \"'");

	return is_pattern || strchr(text, ']') != strrchr(text, ']') ? text
								     : without(text, '[', ']');
}

static char *end_of_item(char *at, const char *more_separators)
{
	for (; *at && !strchr(",;\r\n", *at) && !strchr(more_separators, *at); at++)
		if (*at == '[')
			at = strchr(at, ']') ?: at;
	return at;
}

/* The quotes may be those of the whole list, so one alone goes too. */
static char *without_quotes(char *item)
{
	char *end;

	item += strspn(item, "\"'");
	for (end = strchr(item, '\0'); end > item && strchr("\"'", end[-1]);)
		*--end = '\0';
	return item;
}

void typed_list_add(struct typed_list *list, const char *text, const char *more_separators,
		    struct arena *arena)
{
	char *rest = without_brackets(text_trim(FORMAT(arena, "%s", text)));
	size_t before = list->count;

	while (*rest) {
		char *item = rest, *end = end_of_item(rest, more_separators);

		rest = end + (*end != '\0');
		*end = '\0';
		item = without_quotes(text_trim(item));
		if (item[0])
			*APPEND(arena, list->items, list->count) = item;
	}
	if (list->count == before)
		*APPEND(arena, list->items, list->count) = "";
}
