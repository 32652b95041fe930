/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/translator/code/emit.h"

/* The code that counts how often each block runs, and how many lanes a mask lets through. */

/*
 * Gives counters to the blocks that do arithmetic or have probes. For estimates, loops and returns
 * get them too: they tell how much work was done where, and what the translation itself cost.
 */
void counting_plan(const struct region *region, bool for_estimates);

/* At the start of a block. */
void emit_block_count(struct emitter *emitter, const struct step *first);

/*
 * A loop of one block counts in a register that it does not use, since an increment in memory takes
 * longer than all of such a loop may. False if there is no such register, or nothing to count. In
 * MODE_COUNT it must also be as fast as natively, so it adds nothing to the body if it can: the
 * count then follows from how far its induction variable has moved.
 */
bool emit_loop_start(struct emitter *emitter, const struct step *first, const struct step *end);
/* Another thread can read the count only if it is also stored. */
void emit_loop_count(struct emitter *emitter, bool stores);
void emit_loop_end(struct emitter *emitter);

/* Puts the bits of an instruction's mask into r11, which must be free. */
void emit_mask_bits(struct emitter *emitter, const struct decoded *decoded, unsigned int lanes,
		    unsigned int element_size);

/* Before a step that has a lane counter. It changes the flags. */
void emit_lane_count(struct emitter *emitter, const struct step *step);
