/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/loop.h"
#include "post/symbols/source_line.h"
#include "preload/common/dump/stacks.h"

/* Finds loops in x86-64 code, and says what they do. A build without Zydis finds none. */

struct loop_range {
	uint64_t start;
	uint64_t end; /* just after its closing branch */
};

/* The innermost loop around an instruction, if there is one. */
bool loop_find(const struct code_bytes *code, uint64_t address, struct loop_range *range);

struct loop_sample {
	uint64_t address;
	double seconds;
};

/* What was seen of a loop as it ran. All of it is within the loop. */
struct loop_observations {
	struct loop_sample *samples;
	size_t sample_count;
	struct dump_snapshot *snapshots; /* of one process */
	size_t snapshot_count;
};

struct loop_facts loop_examine(const struct code_bytes *code, struct loop_range range,
			       const struct loop_observations *seen, struct arena *arena);

/* Does this function keep every variable in memory, as a compiler does that does not optimise? */
bool function_is_unoptimised(const struct code_bytes *function);
