/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/translator/code/region.h"

#include <string.h>

#include "preload/common/base/macro.h"

/* A region lies within this many bytes, around the address that it starts from. */
#define WINDOW_BYTES 65536
/* A branch that leaves the code found so far by more than this is translated when it is taken. */
#define NEAR_BYTES 64
#define PEEK_INSTRUCTIONS 12

static struct step found[REGION_STEPS_MAX], sorted[REGION_STEPS_MAX];
static uint64_t window_start, highest_pc;
/* For each byte of the window, 1 + the index of the step that starts there: first in "found". */
static uint16_t step_numbers[WINDOW_BYTES];

/* The same few functions are called from everywhere. */
static struct peek {
	uint64_t pc : 48;
	uint64_t live_flags : 16;
} peeks[2039];

static bool decode_at(struct decoded *decoded, uint64_t pc, struct code_range range)
{
	return range_holds(range, pc) &&
	       decode(decoded, (const uint8_t *)pc, MIN(range.end - pc, INSTRUCTION_BYTES_MAX), pc);
}

static bool falls_through(enum flow flow)
{
	return flow != FLOW_JUMP && flow != FLOW_INDIRECT_JUMP && flow != FLOW_RETURN &&
	       flow != FLOW_OPAQUE;
}

static bool branches(enum flow flow)
{
	return flow == FLOW_JUMP || flow == FLOW_BRANCH || flow == FLOW_RCX_BRANCH;
}

static bool is_new(const struct region *region, uint64_t pc, enum mode mode)
{
	return pc - window_start < WINDOW_BYTES && !step_numbers[pc - window_start] &&
	       range_holds(region->range, pc) && region->count < REGION_STEPS_MAX &&
	       (region->count == 0 || !code_cache_find(pc, mode, ENTRY_BLOCK));
}

/*
 * The bytes after a call that never returns may be no code at all. They are translated all the
 * same, which does no harm, since they never run.
 */
static void follow(struct region *region, uint64_t pc, enum mode mode)
{
	while (is_new(region, pc, mode)) {
		struct step *step = &found[region->count];

		*step = (struct step){ .pc = pc };
		if (!decode_at(&step->decoded, pc, region->range))
			step->decoded = (struct decoded){ .length = 1, .flow = FLOW_OPAQUE };
		if (step_repeats(step) && region->count > 0)
			return;
		step_numbers[pc - window_start] = ++region->count;
		highest_pc = MAX(highest_pc, pc);
		if (!falls_through(step->decoded.flow) || step_repeats(step))
			return;
		pc = step_next_pc(step);
	}
}

static void sort_steps(struct region *region)
{
	uint64_t low = UINT64_MAX, high = 0;
	size_t count = 0;

	FOR_EACH(step, found, region->count) {
		low = MIN(low, step->pc - window_start);
		high = MAX(high, step->pc - window_start);
	}
	for (uint64_t at = low; at <= high; at++) {
		if (step_numbers[at]) {
			sorted[count++] = found[step_numbers[at] - 1];
			step_numbers[at] = count;
		}
	}
	region->steps = sorted;
}

struct step *region_step_at(const struct region *region, uint64_t pc)
{
	if (pc - window_start >= WINDOW_BYTES || !step_numbers[pc - window_start])
		return NULL;
	return &region->steps[step_numbers[pc - window_start] - 1];
}

struct step *region_block_end(const struct region *region, struct step *first)
{
	struct step *end = first + 1;

	while (end < region->steps + region->count && !end->starts_block)
		end++;
	return end;
}

static void find_blocks(struct region *region)
{
	FOR_EACH(step, region->steps, region->count) {
		enum flow flow = step->decoded.flow;
		struct step *next = region_step_at(region, step_next_pc(step));
		struct step *target = region_step_at(region, step->decoded.target);

		if (step == region->steps || step[-1].decoded.flow != FLOW_NEXT ||
		    step_next_pc(&step[-1]) != step->pc)
			step->starts_block = true;
		/* A jump over a lock prefix makes two instructions that overlap. */
		if (next && next != step + 1)
			next->starts_block = true;
		if (target && (branches(flow) || flow == FLOW_CALL))
			target->starts_block = true;
		if (target && branches(flow) && target <= step)
			target->is_loop_head = true;
	}
}

/*
 * By the ABI no flag is live across a call, but assembly written by hand does pass them to routines
 * of its own, and back. So we believe the ABI only of calls through a pointer or the PLT, where the
 * loader's lazy binding may change the flags too.
 */
static bool calls_by_abi(const struct decoded *decoded)
{
	return decoded->flow == FLOW_INDIRECT_CALL ||
	       (decoded->flow == FLOW_INDIRECT_JUMP && decoded->rip.modrm_at);
}

/* For code outside the region: the flags that its first few instructions do not rule out. */
static uint16_t peek_at_flags(uint64_t pc, struct code_range range)
{
	uint16_t live = 0, open = STATUS_FLAGS;
	struct decoded decoded;

	for (int i = 0; i < PEEK_INSTRUCTIONS && open && decode_at(&decoded, pc, range); i++) {
		live |= decoded.flags_read & open;
		open &= ~decoded.flags_killed;
		if (calls_by_abi(&decoded))
			return live;
		if (decoded.flow == FLOW_JUMP || decoded.flow == FLOW_CALL)
			pc = decoded.target;
		else if (decoded.flow == FLOW_NEXT)
			pc += decoded.length;
		else
			break;
	}
	return live | open;
}

static uint16_t live_outside(uint64_t pc, struct code_range range)
{
	struct peek *peek = &peeks[pc % ARRAY_SIZE(peeks)];

	if (peek->pc != pc)
		*peek = (struct peek){ pc, peek_at_flags(pc, range) };
	return range_holds(range, pc) && pc ? peek->live_flags : STATUS_FLAGS;
}

static uint16_t live_at(const struct region *region, uint64_t pc, bool may_peek)
{
	const struct step *step = region_step_at(region, pc);

	if (step)
		return step->live_flags;
	return may_peek ? live_outside(pc, region->range) : 0;
}

static uint16_t live_after(const struct region *region, const struct step *step, bool may_peek)
{
	const struct decoded *decoded = &step->decoded;

	switch (decoded->flow) {
	case FLOW_NEXT:
		return live_at(region, step_next_pc(step), may_peek);
	case FLOW_JUMP:
	case FLOW_CALL:
		return live_at(region, decoded->target, may_peek);
	case FLOW_BRANCH:
	case FLOW_RCX_BRANCH:
		return live_at(region, step_next_pc(step), may_peek) |
		       live_at(region, decoded->target, may_peek);
	default:
		return calls_by_abi(decoded) ? 0 : STATUS_FLAGS;
	}
}

/* The sets only grow, so what was learnt by peeking in the first pass is kept in the later ones. */
static void find_live_flags(struct region *region)
{
	for (bool is_first = true, has_changed = true; has_changed; is_first = false) {
		has_changed = false;
		for (size_t i = region->count; i-- > 0;) {
			struct step *step = &region->steps[i];
			uint16_t live =
				step->live_flags | step->decoded.flags_read |
				(live_after(region, step, is_first) & ~step->decoded.flags_killed);

			has_changed |= live != step->live_flags;
			step->live_flags = live;
		}
	}
}

/* Most of a function never runs, and compilers put that part at its end. */
static bool is_worth_following(const struct step *step)
{
	return branches(step->decoded.flow) && step->decoded.target <= highest_pc + NEAR_BYTES;
}

void region_discover(struct region *region, uint64_t pc, struct code_range range, enum mode mode)
{
	window_start = pc - MIN(pc, WINDOW_BYTES / 2);
	highest_pc = pc;
	*region = (struct region){ .range = range };
	follow(region, pc, mode);
	for (size_t i = 0; i < region->count; i++)
		if (is_worth_following(&found[i]))
			follow(region, found[i].decoded.target, mode);
	sort_steps(region);
	find_blocks(region);
	find_live_flags(region);
}

void region_release(struct region *region)
{
	FOR_EACH(step, region->steps, region->count)
		step_numbers[step->pc - window_start] = 0;
}

void region_reset(void)
{
	memset(step_numbers, 0, sizeof(step_numbers));
	memset(peeks, 0, sizeof(peeks));
}
