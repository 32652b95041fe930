/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/roofs.h"

/* A function's traffic at each level of memory, held against that level's roof. */

/* The levels are those of enum cache_level, and then this. */
#define MEMORY_DRAM CACHE_LEVELS
#define MEMORY_LEVELS (CACHE_LEVELS + 1)

struct memory_level {
	const char *name; /* "L2" */
	const char *key;  /* "l2", in JSON and CSV */
	enum roof roof;
};

extern const struct memory_level memory_levels[MEMORY_LEVELS];

struct level_traffic {
	struct figure bytes;
	struct figure bytes_per_second; /* as if all threads were in the function */
	double share_of_roof;		/* NAN without a rate or a roof */
};

struct level_traffic level_traffic(const struct model *model, const struct model_function *function,
				   const struct roofs *roofs, int level);

/* From this level outwards, the one whose roof the function comes nearest to; -1 if none is known.
 */
int level_nearest_roof(const struct model *model, const struct model_function *function,
		       const struct roofs *roofs, int first);
