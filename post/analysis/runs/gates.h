/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/comparison.h"

/* The limits of "compare --fail-above". */

/* The names that a gate may have, ending with NULL. */
const char *const *comparison_gate_names(struct arena *arena);

void comparison_judge(struct comparison *comparison, struct gate *gates, size_t count,
		      struct arena *arena);
