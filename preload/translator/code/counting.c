/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/translator/code/counting.h"

#include <cpuid.h>

#include "preload/common/base/macro.h"
#include "preload/translator/code/probes.h"

#define OPMASKS 8
/* A repeated instruction counts as one for each of these, like the loop that it stands for. */
#define BYTES_OF_A_STEP 16

/*
 * What our code adds to a block in MODE_COUNT, in tenths of a cycle. A return stands for its call
 * too. AMD's cores hide more of a counter's increment behind the program's own work.
 * tests/bench/estimate.bench shows how well these hold.
 */
#define COST_OF_COUNTER 11
#define COST_OF_COUNTER_ON_AMD 5
#define COST_OF_RETURN 60
#define COST_OF_INDIRECT_BRANCH 40
#define COST_OF_LANE_COUNT 10

static uint32_t counter_offset(uint32_t counter)
{
	return CONTEXT_AT(counters) + counter * sizeof(uint64_t);
}

static uint32_t add_counter(const struct counter *counter)
{
	uint32_t index = code_cache.counter_count;

	code_cache.counters[index] = *counter;
	code_cache.counter_count = index + 1;
	return index;
}

/* Instructions under the same mask share the counter of the first, while that mask is unchanged. */
static void plan_lanes(uint32_t region, struct step *step, struct step *firsts[OPMASKS])
{
	const struct flops *flops = &step->decoded.flops;
	struct step **first = &firsts[step->decoded.mask_register];

	if (!*first || (*first)->decoded.flops.lanes != flops->lanes) {
		step->lane_counter = add_counter(&(struct counter){ step->pc, region });
		*first = step;
	}
	code_cache.counters[(*first)->lane_counter].flops[flops->counter] += flops->per_lane;
}

static unsigned int cost_of_counter(void)
{
	static unsigned int cost;
	unsigned int highest, vendor[3];

	if (!cost) {
		__cpuid(0, highest, vendor[0], vendor[2], vendor[1]);
		cost = vendor[0] == signature_AMD_ebx ? COST_OF_COUNTER_ON_AMD : COST_OF_COUNTER;
	}
	return cost;
}

static unsigned int cost_of_transfer(enum flow flow)
{
	if (flow == FLOW_RETURN)
		return COST_OF_RETURN;
	return flow == FLOW_INDIRECT_JUMP || flow == FLOW_INDIRECT_CALL ? COST_OF_INDIRECT_BRANCH
									: 0;
}

static bool is_whole_loop(const struct step *first, const struct step *end)
{
	return end[-1].decoded.flow == FLOW_BRANCH && end[-1].decoded.target == first->pc;
}

/* Masks are not looked at. Of a repeated instruction, it is the bytes of one repeat. */
static void plan_accesses(struct counter *counter, const struct decoded *decoded)
{
	FOR_EACH(access, decoded->accesses, decoded->access_count) {
		bool has_lanes = access->shape != SHAPE_WHOLE && access->shape != SHAPE_REPEATED;

		counter->access_bytes += access->size * (has_lanes ? access->lanes : 1);
		counter->has_probes |= needs_probe(access);
	}
}

/* Its difference is added in memory, which changes the flags on the way in and on the way out. */
static void plan_induction(struct counter *counter, const struct region *region,
			   const struct step *first, const struct step *end)
{
	const struct step *after = region_step_at(region, step_next_pc(end - 1));
	unsigned int written = 0, unfit = GPR_BIT(GPR_RSP) | GPR_BIT(GPR_R11);

	if (!is_whole_loop(first, end) || first->live_flags || !after || after->live_flags)
		return;
	for (const struct step *step = first; step < end; step++) {
		unfit |= written & step->decoded.gprs_written;
		written |= step->decoded.gprs_written;
	}
	for (const struct step *step = first; step < end; step++) {
		if (step->decoded.increment && !(unfit & step->decoded.gprs_written)) {
			counter->increment = step->decoded.increment;
			counter->induction = step->decoded.target_gpr;
		}
	}
}

static void plan_block(const struct region *region, uint32_t number, struct step *first,
		       struct step *end, bool for_estimates)
{
	struct counter counter = { first->pc, number, (float)(end - first),
				   cost_of_transfer(end[-1].decoded.flow) };
	bool is_needed = for_estimates && (first->is_loop_head || counter.added_cycles);
	struct step *masked[OPMASKS] = { 0 };

	for (struct step *step = first; step < end; step++) {
		const struct decoded *decoded = &step->decoded;

		if (decoded->flops.per_lane && decoded->mask_kind == MASK_OPMASK)
			plan_lanes(number, step, masked);
		else
			counter.flops[decoded->flops.counter] +=
				decoded->flops.per_lane * decoded->flops.lanes;
		plan_accesses(&counter, decoded);
		is_needed |= decoded->flops.per_lane;
		counter.added_cycles += step->lane_counter ? COST_OF_LANE_COUNT : 0;
		for (int k = 0; decoded->opmasks_written >> k; k++)
			if (decoded->opmasks_written >> k & 1)
				masked[k] = NULL;
	}
	if (for_estimates)
		plan_induction(&counter, region, first, end);
	if (!is_whole_loop(first, end))
		counter.added_cycles += cost_of_counter();
	if (for_estimates && step_repeats(first)) {
		counter.instructions = (float)first->decoded.accesses[0].size / BYTES_OF_A_STEP;
		counter.added_cycles = 0;
		is_needed = true;
	}
	if (!is_needed) {
		counter.is_traced_only = true;
		counter.instructions = 0;
	}
	if (is_needed || counter.has_probes)
		first->counter = add_counter(&counter);
}

/* The last branch back to this head. NULL if another loop's head comes before any such branch. */
static const struct step *innermost_loop_end(const struct region *region, const struct step *head)
{
	const struct step *last = NULL;

	for (const struct step *step = head; step < region->steps + region->count; step++) {
		if (step > head && step->is_loop_head)
			break;
		if (step->decoded.flow != FLOW_CALL && step->decoded.target == head->pc)
			last = step;
	}
	return last;
}

/* One function's loops may differ a thousandfold in the bytes that they move for an instruction. */
void counting_plan(const struct region *region, bool for_estimates)
{
	const struct step *loop_end = NULL;

	for (struct step *first = region->steps, *end; first < region->steps + region->count;
	     first = end) {
		if (for_estimates && first->is_loop_head) {
			loop_end = innermost_loop_end(region, first);
			code_cache.region_count += loop_end != NULL;
		}
		end = region_block_end(region, first);
		plan_block(region,
			   loop_end && first <= loop_end ? code_cache.region_count - 1
							 : region->number,
			   first, end, for_estimates);
	}
}

static void emit_increment(struct emitter *emitter, enum gpr gpr)
{
	emit_with_memory(emitter, OP_LEA, gpr, &(struct address){ 1, gpr, GPR_NONE });
}

static bool is_counted(const struct emitter *emitter, const struct step *first)
{
	return first->counter &&
	       (emitter->mode == MODE_TRACE || !code_cache.counters[first->counter].is_traced_only);
}

void emit_block_count(struct emitter *emitter, const struct step *first)
{
	if (!is_counted(emitter, first))
		return;
	if (!first->live_flags && !step_repeats(first)) {
		emit_with_context(emitter, OP_INC, GPR_RAX, counter_offset(first->counter));
		return;
	}
	emit_with_context(emitter, OP_LOAD, GPR_R11, counter_offset(first->counter));
	if (step_repeats(first))
		emit_with_memory(emitter, OP_LEA, GPR_R11,
				 &(struct address){ 0, GPR_R11, GPR_RCX, 1 });
	else
		emit_increment(emitter, GPR_R11);
	emit_with_context(emitter, OP_STORE, GPR_R11, counter_offset(first->counter));
}

bool emit_loop_start(struct emitter *emitter, const struct step *first, const struct step *end)
{
	unsigned int used =
		GPR_BIT(GPR_RAX) | GPR_BIT(GPR_RCX) | GPR_BIT(GPR_RSP) | GPR_BIT(GPR_R11);
	const struct counter *counter = &code_cache.counters[first->counter];
	enum gpr gpr;

	if (!is_counted(emitter, first) || !is_whole_loop(first, end))
		return false;
	if (emitter->mode == MODE_COUNT && counter->increment) {
		emit_with_context(emitter, OP_SUBTRACT_FROM_MEMORY, counter->induction,
				  counter_offset(first->counter));
		emitter->mark.loop_counter = first->counter;
		return true;
	}
	for (const struct step *step = first; step < end; step++)
		used |= step->decoded.gprs_used;
	gpr = __builtin_ctz(~used);
	if (gpr == GPR_COUNT)
		return false;
	emit_with_context(emitter, OP_STORE, gpr, CONTEXT_AT(loop_register));
	emit_with_context(emitter, OP_LOAD, gpr, counter_offset(first->counter));
	emitter->mark.loop_register = gpr;
	emitter->mark.loop_counter = first->counter;
	return true;
}

static void emit_loop_store(struct emitter *emitter)
{
	emit_with_context(emitter, OP_STORE, emitter->mark.loop_register,
			  counter_offset(emitter->mark.loop_counter));
}

void emit_loop_count(struct emitter *emitter, bool stores)
{
	if (!emitter->mark.loop_register)
		return;
	emit_increment(emitter, emitter->mark.loop_register);
	if (stores)
		emit_loop_store(emitter);
}

void emit_loop_end(struct emitter *emitter)
{
	uint32_t counter = emitter->mark.loop_counter;

	if (emitter->mark.loop_register) {
		emit_loop_store(emitter);
		emit_with_context(emitter, OP_LOAD, emitter->mark.loop_register,
				  CONTEXT_AT(loop_register));
	} else {
		emit_with_context(emitter, OP_ADD_TO_MEMORY, code_cache.counters[counter].induction,
				  counter_offset(counter));
	}
	emitter->mark.loop_register = emitter->mark.loop_counter = 0;
}

void emit_mask_bits(struct emitter *emitter, const struct decoded *decoded, unsigned int lanes,
		    unsigned int element_size)
{
	unsigned int reg = decoded->mask_register, modrm = 0xd8 | (reg & 7);

	/* The wider forms of kmov need AVX512BW, but so does whatever has that many lanes. */
	if (decoded->mask_kind == MASK_SIGNS) /* vmovmskps or vmovmskpd */
		EMIT(emitter, 0xc4, reg >= 8 ? 0x41 : 0x61,
		     0x78 | (lanes * element_size > 16) << 2 | (element_size == 8), 0x50, modrm);
	else if (lanes <= 16)
		EMIT(emitter, 0xc5, 0x78, 0x93, modrm); /* kmovw */
	else
		EMIT(emitter, 0xc4, 0x61, 0xfb, 0x93, modrm); /* kmovq */
}

void emit_lane_count(struct emitter *emitter, const struct step *step)
{
	unsigned int lanes = step->decoded.flops.lanes;

	emit_free_r11(emitter);
	emit_mask_bits(emitter, &step->decoded, lanes, 0);
	EMIT(emitter, 0x41, 0x81, 0xe3); /* and $lanes, %r11d */
	emit_u32(emitter, UINT32_MAX >> (32 - lanes));
	EMIT(emitter, 0xf3, 0x45, 0x0f, 0xb8, 0xdb); /* popcnt %r11d, %r11d */
	emit_with_context(emitter, OP_ADD_TO_MEMORY, GPR_R11, counter_offset(step->lane_counter));
}
