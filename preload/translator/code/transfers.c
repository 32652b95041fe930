/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/translator/code/transfers.h"

#include "preload/common/base/macro.h"

#define JRCXZ 0xe3
#define JMP_SHORT 0xeb
/* A store that lies within such a stretch is seen whole by a processor that fetches it as code. */
#define FETCH_BYTES 16

static const struct address top_of_stack = { 0, GPR_RSP, GPR_NONE };

/* What cannot be completed before the region's last block: a branch to a step, or a step's call. */
static struct unfinished {
	uint8_t *displacement;
	const struct step *step;
} forward_branches[2 * REGION_STEPS_MAX], calls[REGION_STEPS_MAX];
static size_t forward_count, call_count;

static void set_state(struct emitter *emitter, uint64_t pc, unsigned int state)
{
	emitter->mark.pc = pc;
	emitter->mark.state = state;
}

static uint32_t look_up_offset(const struct emitter *emitter)
{
	return CONTEXT_AT(look_up) + emitter->mode * sizeof(void *);
}

static uint32_t predicted_offset(const struct emitter *emitter, uint16_t index)
{
	return CONTEXT_AT(predicted) + (emitter->mode * PREDICTED_COUNT + index) * sizeof(void *);
}

static void emit_spill_rcx(struct emitter *emitter)
{
	emit_with_context(emitter, OP_STORE, GPR_RCX, CONTEXT_AT(rcx));
	emitter->mark.state |= STATE_RCX_SPILLED;
}

/* Into rcx, for the target in r11. Returns a short jump that is taken if there is no prediction. */
static uint8_t *emit_predict(struct emitter *emitter)
{
	EMIT(emitter, 0x41, 0x0f, 0xb7, 0xcb);	     /* movzwl %r11w, %ecx */
	EMIT(emitter, 0x65, 0x48, 0x8b, 0x0c, 0xcd); /* mov %gs:predicted(, %rcx, 8), %rcx */
	emit_u32(emitter, predicted_offset(emitter, 0));
	return emit_short_jump(emitter, JRCXZ);
}

static void emit_jump_to_r11(struct emitter *emitter)
{
	uint8_t *unpredicted;

	emitter->mark.state = STATE_PC_IN_R11 | STATE_RCX_SPILLED;
	unpredicted = emit_predict(emitter);
	EMIT(emitter, 0xff, 0xe1); /* jmp *%rcx */
	emit_land_short_jump(emitter, unpredicted);
	emit_jump_through(emitter, look_up_offset(emitter));
}

void emit_landing(struct emitter *emitter, uint64_t pc)
{
	uint8_t *matches;

	set_state(emitter, pc, STATE_PC_IN_R11 | STATE_RCX_SPILLED);
	emit_entry(emitter, ENTRY_LANDING);
	emit_constant(emitter, GPR_RCX, -pc);
	EMIT(emitter, 0x4a, 0x8d, 0x0c, 0x19); /* lea (%rcx, %r11), %rcx */
	matches = emit_short_jump(emitter, JRCXZ);
	emit_jump_through(emitter, look_up_offset(emitter));
	emit_land_short_jump(emitter, matches);
	emit_with_context(emitter, OP_LOAD, GPR_RCX, CONTEXT_AT(rcx));
	emitter->mark.state = 0;
}

/* Another object may be unloaded without this one, so a branch into it is never linked. */
static void emit_far_branch(struct emitter *emitter, unsigned int condition, uint64_t pc)
{
	struct emitter aside = emit_aside(emitter);

	emit_jump(emitter, condition, emit_here(&aside));
	set_state(&aside, pc, 0);
	emit_spill_rcx(&aside);
	emit_constant(&aside, GPR_R11, pc);
	emit_jump_to_r11(&aside);
}

/* It leads to a stub, until the gate has translated its target and patches it. */
static void emit_unlinked_branch(struct emitter *emitter, unsigned int condition, uint64_t pc)
{
	struct emitter aside = emit_aside(emitter);
	size_t at =
		(emitter->section->used + (condition == CONDITION_ALWAYS ? 1 : 2)) % FETCH_BYTES;
	struct link link = { .reason = REASON_LINK };

	if (at + sizeof(int32_t) > FETCH_BYTES)
		emit_padding(emitter, FETCH_BYTES - at);
	link.displacement = emit_jump(emitter, condition, emit_here(&aside)) - code_cache.hot.code;
	set_state(&aside, pc, 0);
	emit_routine_call(&aside, CONTEXT_AT(gate), &link, sizeof(link));
	EMIT(&aside, 0xcc); /* keeps the origin under this mark */
}

void emit_branch(struct emitter *emitter, unsigned int condition, uint64_t pc)
{
	const struct step *step = region_step_at(emitter->region, pc);
	const struct mark *block;

	if (step && step->code)
		emit_jump(emitter, condition, step->code);
	else if (step)
		forward_branches[forward_count++] =
			(struct unfinished){ emit_jump(emitter, condition, NULL), step };
	else if (!range_holds(emitter->region->range, pc))
		emit_far_branch(emitter, condition, pc);
	else if ((block = code_cache_find(pc, emitter->mode, ENTRY_BLOCK)))
		emit_jump(emitter, condition, code_of(block));
	else
		emit_unlinked_branch(emitter, condition, pc);
}

static void emit_rcx_branch(struct emitter *emitter, const struct step *step)
{
	uint8_t *taken, *not_taken;

	emit_bytes(emitter, (const void *)step->pc, step->decoded.length);
	taken = emit_here(emitter) - 1;
	emitter->mark.pc = step_next_pc(step);
	not_taken = emit_short_jump(emitter, JMP_SHORT);
	emit_land_short_jump(emitter, taken);
	emitter->mark.pc = step->decoded.target;
	emit_branch(emitter, CONDITION_ALWAYS, step->decoded.target);
	emit_land_short_jump(emitter, not_taken);
}

/* Into r11. If this faults, it is as if the program's own instruction had. */
static void emit_load_target(struct emitter *emitter, const struct decoded *decoded)
{
	struct address address = decoded->accesses[0].address;

	if (decoded->gprs_used & GPR_BIT(GPR_R11))
		emit_with_context(emitter, OP_LOAD, GPR_R11, CONTEXT_AT(r11));
	if (decoded->access_count == 0) {
		emit_with_memory(emitter, OP_LEA, GPR_R11,
				 &(struct address){ 0, decoded->target_gpr, GPR_NONE });
		return;
	}
	if (address.is_absolute) {
		emit_constant(emitter, GPR_R11, address.displacement);
		address.base = GPR_R11;
		address.displacement = 0;
	}
	emit_with_memory(emitter, OP_LOAD, GPR_R11, &address);
}

/*
 * The call leads to a few instructions that make the pushed landing the prediction, and put the
 * program's address in its place. They are emitted after the region's blocks.
 */
static void emit_call(struct emitter *emitter, const struct step *step)
{
	if (step->decoded.flow == FLOW_INDIRECT_CALL) {
		emit_load_target(emitter, &step->decoded);
		emit_spill_rcx(emitter);
	}
	EMIT(emitter, 0xe8);
	calls[call_count++] = (struct unfinished){ emit_here(emitter), step };
	emit_u32(emitter, 0);
	emit_landing(emitter, step_next_pc(step));
}

static void emit_rest_of_call(struct emitter *emitter, const struct step *step)
{
	bool is_direct = step->decoded.flow == FLOW_CALL;
	enum gpr scratch = is_direct ? GPR_R11 : GPR_RCX;
	uint64_t next_pc = step_next_pc(step);

	set_state(emitter, step->pc, STATE_EXTRA_WORD | (is_direct ? 0 : STATE_RCX_SPILLED));
	emit_with_memory(emitter, OP_LOAD, scratch, &top_of_stack);
	emit_with_context(emitter, OP_STORE, scratch, predicted_offset(emitter, (uint16_t)next_pc));
	emit_constant(emitter, scratch, next_pc);
	emit_with_memory(emitter, OP_STORE, scratch, &top_of_stack);
	set_state(emitter, step->decoded.target, 0);
	if (is_direct)
		emit_branch(emitter, CONDITION_ALWAYS, step->decoded.target);
	else
		emit_jump_to_r11(emitter);
}

void transfers_finish(struct emitter *emitter)
{
	FOR_EACH(call, calls, call_count) {
		emit_patch(call->displacement, emit_here(emitter));
		emit_rest_of_call(emitter, call->step);
	}
	FOR_EACH(branch, forward_branches, forward_count)
		emit_patch(branch->displacement, branch->step->code);
}

void transfers_begin(void)
{
	call_count = forward_count = 0;
}

static void emit_return(struct emitter *emitter)
{
	uint8_t *unpredicted, *swap;

	emit_with_memory(emitter, OP_LOAD, GPR_R11, &top_of_stack);
	emit_spill_rcx(emitter);
	emitter->mark.state |= STATE_PC_IN_R11 | STATE_EXTRA_WORD;
	unpredicted = emit_predict(emitter);
	swap = emit_here(emitter);
	emit_with_memory(emitter, OP_STORE, GPR_RCX, &top_of_stack);
	EMIT(emitter, 0xc3);
	emit_land_short_jump(emitter, unpredicted);
	emit_with_context(emitter, OP_LOAD, GPR_RCX, look_up_offset(emitter));
	emit_jump(emitter, CONDITION_ALWAYS, swap);
}

/*
 * A system call overwrites rcx and r11, so both are ours here. The child of a clone() shares its
 * parent's context, and so must get out of the code cache without touching that.
 */
static void emit_syscall(struct emitter *emitter, const struct step *step)
{
	struct syscall_site site = { .reason = REASON_SYSCALL };
	uint64_t next_pc = step_next_pc(step);
	struct emitter aside;
	uint8_t *skip;

	emitter->mark.state = STATE_R11_IS_LIVE;
	aside = emit_aside(emitter);
	EMIT(emitter, 0x0f, 0xb6, 0xc8);       /* movzbl %al, %ecx */
	EMIT(emitter, 0x65, 0x0f, 0xb6, 0x89); /* movzbl %gs:watched_syscalls(%rcx), %ecx */
	emit_u32(emitter, CONTEXT_AT(watched_syscalls));
	skip = emit_short_jump(emitter, JRCXZ);
	emit_jump(emitter, CONDITION_ALWAYS, emit_here(&aside));
	emit_land_short_jump(emitter, skip);
	site.plain = emitter->section->used;
	EMIT(emitter, 0x0f, 0x05);
	set_state(emitter, next_pc, STATE_R11_IS_LIVE | STATE_AFTER_SYSCALL);

	emit_routine_call(&aside, CONTEXT_AT(gate), &site, sizeof(site));
	EMIT(&aside, 0x0f, 0x05);
	aside.mark = emitter->mark;
	EMIT(&aside, 0x48, 0x89, 0xc1); /* mov %rax, %rcx */
	skip = emit_short_jump(&aside, JRCXZ);
	emit_jump(&aside, CONDITION_ALWAYS, emit_here(emitter));
	emit_land_short_jump(&aside, skip);
	emit_constant(&aside, GPR_RCX, next_pc);
	EMIT(&aside, 0xff, 0xe1); /* jmp *%rcx */

	emit_constant(emitter, GPR_RCX, next_pc);
	emitter->mark.state = STATE_R11_IS_LIVE;
	emitter->r11_is_dirty = true;
	emit_free_r11(emitter);
}

bool emit_transfer(struct emitter *emitter, const struct step *step)
{
	const struct decoded *decoded = &step->decoded;

	emit_free_r11(emitter);
	switch (decoded->flow) {
	case FLOW_JUMP:
		emit_branch(emitter, CONDITION_ALWAYS, decoded->target);
		return false;
	case FLOW_BRANCH:
		emit_branch(emitter, decoded->condition, decoded->target);
		return true;
	case FLOW_RCX_BRANCH:
		emit_rcx_branch(emitter, step);
		return true;
	case FLOW_CALL:
	case FLOW_INDIRECT_CALL:
		emit_call(emitter, step);
		return true;
	case FLOW_INDIRECT_JUMP:
		emit_load_target(emitter, decoded);
		emit_spill_rcx(emitter);
		emit_jump_to_r11(emitter);
		return false;
	case FLOW_RETURN:
		emit_return(emitter);
		return false;
	case FLOW_SYSCALL:
		emit_syscall(emitter, step);
		return true;
	default:
		emit_routine_call(emitter, CONTEXT_AT(gate), (const uint8_t[]){ REASON_NATIVE }, 1);
		EMIT(emitter, 0xcc);
		return false;
	}
}
