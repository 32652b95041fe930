/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/slurm/host_list.h"

#include <limits.h>

#include "preload/common/base/text.h"
#include "preload/common/settings/words.h"
#include "preload/common/support/alloc.h"

#define DIGITS_MAX 9

struct expansion {
	struct arena *arena;
	const char **names;
	size_t count;
	char name[NAME_MAX + DIGITS_MAX + 1]; /* the one being put together */
};

/* Returns what follows the number, or NULL. */
static const char *read_number(const char *text, unsigned long *number)
{
	size_t digits = strspn(text, DIGITS);

	*number = strtoul(text, NULL, 10);
	return digits && digits <= DIGITS_MAX ? text + digits : NULL;
}

static bool expand_rest(struct expansion *expansion, size_t length, const char *rest);

/* Goes through the ranges that follow a bracket. A range's first number gives the width. */
static bool expand_ranges(struct expansion *expansion, size_t length, const char *at)
{
	const char *close = strchr(at, ']');

	while (close && at < close) {
		int width = (int)strspn(++at, DIGITS);
		unsigned long first, last;

		at = read_number(at, &first);
		last = first;
		if (at && *at == '-')
			at = read_number(at + 1, &last);
		if (!at || (*at != ',' && at != close) || last < first)
			return false;
		for (; first <= last; first++) {
			int digits = snprintf(expansion->name + length, DIGITS_MAX + 1, "%0*lu",
					      width, first);

			if (!expand_rest(expansion, length + (size_t)digits, close + 1))
				return false;
		}
	}
	return close;
}

/* Adds each name that has so many letters as they stand, and goes on with the rest of the item. */
static bool expand_rest(struct expansion *expansion, size_t length, const char *rest)
{
	size_t plain = strcspn(rest, "[,");

	if (length + plain > NAME_MAX || expansion->count == HOST_LIST_MAX)
		return false;
	memcpy(expansion->name + length, rest, plain);
	length += plain;
	if (rest[plain] == '[')
		return expand_ranges(expansion, length, rest + plain);
	*APPEND(expansion->arena, expansion->names, expansion->count) =
		must_have(arena_strndup(expansion->arena, expansion->name, length));
	return true;
}

size_t host_list_expand(const char *list, const char ***names, struct arena *arena)
{
	struct expansion expansion = { arena };

	for (list += strspn(list, ","); *list; list += strspn(list, ",")) {
		if (!expand_rest(&expansion, 0, list))
			return 0;
		for (list += strcspn(list, "[,"); *list == '['; list += strcspn(list, "[,"))
			list = strchrnul(list, ']');
	}
	*names = expansion.names;
	return expansion.count;
}

const char *host_short_name(const char *name, struct arena *arena)
{
	const char *dot = strchr(name, '.');
	bool is_address = !name[strspn(name, DIGITS ".")];

	return dot && !is_address ? must_have(arena_strndup(arena, name, (size_t)(dot - name)))
				  : name;
}
