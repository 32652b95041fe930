/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stddef.h>

#include "preload/common/base/arena.h"

/* Lists of texts that end with NULL, as argv does. */

size_t words_count(const char *const *words);

/* "a, b or c", when the separators are ", " and " or ". */
const char *words_join(struct arena *arena, const char *const *words, const char *separator,
		       const char *last_separator);

/* As it must be typed into a shell. */
const char *words_quote(struct arena *arena, const char *word);
