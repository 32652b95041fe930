/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>

/*
 * Lists of patterns, as people type them into a setting. Commas, semicolons, colons, bars or blanks
 * divide the items. Quotes may enclose an item, and brackets the whole list.
 */

/* False if the list has something that would never match as it was meant, such as {a,b} or ^a$. */
bool patterns_are_plain(const char *list);

/* An item with a slash names a file or a directory, and any other the program's own name. */
bool patterns_match_program(const char *list, const char *path);

/* For a user, an account or a partition, in any letter case. */
bool patterns_match_name(const char *list, const char *name);
