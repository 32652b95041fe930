/* SPDX-License-Identifier: BSD-3-Clause */
/* For a build without Zydis. */
#include "post/loops/loops.h"

bool loop_find(const struct code_bytes *code, uint64_t address, struct loop_range *range)
{
	return false;
}

struct loop_facts loop_examine(const struct code_bytes *code, struct loop_range range,
			       const struct loop_observations *seen, struct arena *arena)
{
	return (struct loop_facts){};
}

bool function_is_unoptimised(const struct code_bytes *function)
{
	return false;
}
