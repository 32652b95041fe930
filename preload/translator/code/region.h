/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/translator/code/code_cache.h"

/*
 * A region is what is translated at once: all that jumps and branches can reach from one address,
 * which is usually the rest of a function. It is copied in its own order, so that the same branches
 * are taken as natively, and the processor's front end sees much the same code.
 */

#define REGION_STEPS_MAX 2048

/* Addresses whose code may be read, and will not change without our knowing. */
struct code_range {
	uint64_t start;
	uint64_t end;
};

struct step {
	uint64_t pc;
	struct decoded decoded;
	bool starts_block;
	bool is_loop_head;
	uint16_t live_flags;   /* before it */
	uint32_t counter;      /* of the block that it starts, or 0 */
	uint32_t lane_counter; /* to which the lanes of its opmask are added, or 0 */
	uint8_t *code;	       /* of the block that it starts, once that is emitted */
};

struct region {
	uint32_t number;
	struct code_range range;
	struct step *steps; /* by address */
	size_t count;
};

/* There is one region at a time. Whatever has a block in this mode already is left out. */
void region_discover(struct region *region, uint64_t pc, struct code_range range, enum mode mode);
void region_release(struct region *region);
/* For when code has changed, or a child's parent was in the middle of a region. */
void region_reset(void);

/* NULL if the region has no instruction there. */
struct step *region_step_at(const struct region *region, uint64_t pc);

/* One past the last step of the block that starts here. */
struct step *region_block_end(const struct region *region, struct step *first);

static inline uint64_t step_next_pc(const struct step *step)
{
	return step->pc + step->decoded.length;
}

/* Such as "rep movsb". Its work has nothing to do with that of the code around, so it is a region
 * alone. */
static inline bool step_repeats(const struct step *step)
{
	return step->decoded.accesses[0].shape == SHAPE_REPEATED;
}

static inline bool range_holds(struct code_range range, uint64_t pc)
{
	return pc >= range.start && pc < range.end;
}
