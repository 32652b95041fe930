/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stddef.h>

#include "preload/common/base/arena.h"

struct typed_list {
	const char **items;
	size_t count;
};

/*
 * Adds the items of a list as people type it. Commas, semicolons, line ends and the further
 * separators divide it, except within the brackets of a range. Quotes may enclose an item, and
 * brackets the whole list. A list without any item counts as one that is empty.
 */
void typed_list_add(struct typed_list *list, const char *text, const char *more_separators,
		    struct arena *arena);
