/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/translator/code/translate.h"

#include "preload/common/base/macro.h"
#include "preload/translator/code/counting.h"
#include "preload/translator/code/probes.h"
#include "preload/translator/code/transfers.h"

#define LOOP_ALIGNMENT 32
#define BLOCK_ALIGNMENT 16

static void emit_alignment(struct emitter *emitter, size_t alignment)
{
	emit_padding(emitter, -emitter->section->used & (alignment - 1));
}

/* All that goes before one of the program's instructions. */
static void emit_instrumentation(struct emitter *emitter, const struct step *step)
{
	bool has_probes = emitter->mode == MODE_TRACE && probes_precede(step);

	if (!has_probes && !step->lane_counter)
		return;
	if (step->live_flags)
		emit_save_flags(emitter);
	if (step->lane_counter)
		emit_lane_count(emitter, step);
	if (has_probes)
		emit_probes(emitter, step);
	if (step->live_flags)
		emit_restore_flags(emitter);
}

/* All of a block but a transfer at its end, for which it leaves the emitter ready. */
static void emit_body(struct emitter *emitter, const struct step *first, const struct step *end)
{
	if (emitter->mode == MODE_TRACE)
		probes_plan(first, end);
	for (const struct step *step = first; step < end; step++) {
		emit_instrumentation(emitter, step);
		emit_entry(emitter, ENTRY_INSTRUCTION);
		if (step->decoded.flow == FLOW_NEXT)
			emit_copy(emitter, step);
	}
	emit_free_r11(emitter);
}

static void emit_loop(struct emitter *emitter, const struct step *first, const struct step *end,
		      bool for_estimates)
{
	const struct step *branch = end - 1;
	uint8_t *head;
	ptrdiff_t distance;

	emit_alignment(emitter, LOOP_ALIGNMENT);
	head = emit_here(emitter);
	emit_loop_count(emitter, !for_estimates);
	emit_body(emitter, first, end);
	distance = head - (emit_here(emitter) + 2);
	if (distance >= INT8_MIN)
		EMIT(emitter, 0x70 | branch->decoded.condition, (uint8_t)distance);
	else
		emit_jump(emitter, branch->decoded.condition, head);
	emitter->mark.pc = step_next_pc(branch);
	emit_loop_end(emitter);
}

/* Returns whether control can go on to the instruction after it. */
static bool emit_block(struct emitter *emitter, struct step *first, const struct step *end,
		       bool for_estimates)
{
	emit_entry(emitter, ENTRY_BLOCK);
	first->code = emit_here(emitter);
	if (emit_loop_start(emitter, first, end)) {
		emit_loop(emitter, first, end, for_estimates);
		return true;
	}
	emit_block_count(emitter, first);
	emit_body(emitter, first, end);
	return end[-1].decoded.flow == FLOW_NEXT || emit_transfer(emitter, end - 1);
}

/* A block that nothing falls into can have its landing in front of it, which saves a jump. */
static void emit_region(const struct region *region, enum mode mode, uint64_t landing_pc,
			bool for_estimates)
{
	struct emitter emitter = { region, mode, &code_cache.hot };
	struct step *last = region->steps + region->count, *end;
	bool is_fallen_into = false;

	FOR_EACH(step, region->steps, region->count)
		step->code = NULL;
	transfers_begin();
	for (struct step *first = region->steps; first < last; first = end) {
		end = region_block_end(region, first);
		emitter.mark = (struct mark){ .pc = first->pc };
		if (!is_fallen_into)
			emit_alignment(&emitter, BLOCK_ALIGNMENT);
		if (!is_fallen_into && first->pc == landing_pc)
			emit_landing(&emitter, landing_pc);
		is_fallen_into = emit_block(&emitter, first, end, for_estimates);
		emitter.mark.pc = step_next_pc(end - 1);
		if (is_fallen_into && (end == last || end->pc != emitter.mark.pc)) {
			emit_branch(&emitter, CONDITION_ALWAYS, emitter.mark.pc);
			is_fallen_into = false;
		}
	}
	transfers_finish(&emitter);
}

static void translate_region(uint64_t pc, struct code_range range, enum entry_kind kind,
			     bool for_estimates)
{
	uint64_t landing_pc = kind == ENTRY_LANDING ? pc : 0;
	struct region region;

	/* A signal can come anywhere. To start a block there would cut a tight loop in two. */
	region_discover(&region, pc, range, MODE_TRACE);
	if (kind != ENTRY_INSTRUCTION)
		region_step_at(&region, pc)->starts_block = true;
	region.number = code_cache.region_count++;
	counting_plan(&region, for_estimates);
	emit_region(&region, MODE_TRACE, landing_pc, for_estimates);
	if (for_estimates)
		emit_region(&region, MODE_COUNT, landing_pc, for_estimates);
	region_release(&region);
}

static void add_landing(const struct mark *block, enum mode mode)
{
	struct emitter emitter = { NULL, mode, &code_cache.hot };

	emit_landing(&emitter, block->pc);
	emit_jump(&emitter, CONDITION_ALWAYS, code_of(block));
}

const struct mark *translate(uint64_t pc, struct code_range range, enum mode mode,
			     enum entry_kind kind, bool for_estimates)
{
	const struct mark *entry = code_cache_find(pc, mode, kind), *block;

	if (entry || !code_cache_has_room(REGION_STEPS_MAX))
		return entry;
	block = kind == ENTRY_LANDING ? code_cache_find(pc, mode, ENTRY_BLOCK) : NULL;
	if (block)
		add_landing(block, mode);
	else
		translate_region(pc, range, kind, for_estimates);
	return translate(pc, range, mode, kind, for_estimates);
}
