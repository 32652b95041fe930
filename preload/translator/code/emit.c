/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/translator/code/emit.h"

#include <string.h>

#include "preload/common/base/macro.h"

#define PREFIX_FS 0x64
#define PREFIX_GS 0x65
#define REX 0x40
#define REX_W 0x48
#define MODRM(mod, reg, rm) ((mod) << 6 | ((reg)&7) << 3 | ((rm)&7))
#define RM_SIB 4
#define SIB_NO_INDEX 4
#define SIB_NO_BASE 5

static void add_mark(struct emitter *emitter)
{
	struct section *section = emitter->section;
	uint32_t count = atomic_load_explicit(&section->mark_count, memory_order_relaxed);

	emitter->mark.offset = section->used;
	section->marks[count] = emitter->mark;
	atomic_store_explicit(&section->mark_count, count + 1, memory_order_release);
}

static inline void update_mark(struct emitter *emitter)
{
	const struct section *section = emitter->section;
	const struct mark *last = &section->marks[section->mark_count - 1], *now = &emitter->mark;

	if (section->mark_count == 0 ||
	    __builtin_memcmp(last, now, offsetof(struct mark, offset)) != 0 ||
	    last->loop_counter != now->loop_counter)
		add_mark(emitter);
}

void emit_bytes(struct emitter *emitter, const void *bytes, size_t size)
{
	update_mark(emitter);
	memcpy(emit_here(emitter), bytes, size);
	emitter->section->used += size;
}

void emit_u32(struct emitter *emitter, uint32_t value)
{
	emit_bytes(emitter, &value, sizeof(value));
}

void emit_padding(struct emitter *emitter, size_t size)
{
	static const char nops[][8] = {
		"\x90",
		"\x66\x90",
		"\x0f\x1f\x00",
		"\x0f\x1f\x40\x00",
		"\x0f\x1f\x44\x00\x00",
		"\x66\x0f\x1f\x44\x00\x00",
		"\x0f\x1f\x80\x00\x00\x00\x00",
		"\x0f\x1f\x84\x00\x00\x00\x00", /* and its terminator */
	};

	for (size_t part; size > 0; size -= part) {
		part = MIN(size, ARRAY_SIZE(nops));
		emit_bytes(emitter, nops[part - 1], part);
	}
}

void emit_entry(struct emitter *emitter, enum entry_kind kind)
{
	const struct section *section = emitter->section;

	update_mark(emitter);
	if (section->marks[section->mark_count - 1].offset != section->used)
		add_mark(emitter);
	code_cache_add_entry(emitter->mode, kind);
}

struct emitter emit_aside(const struct emitter *emitter)
{
	struct emitter aside = *emitter;

	aside.section = &code_cache.cold;
	return aside;
}

static void emit_opcode(struct emitter *emitter, enum opcode opcode, int reg, int index, int base)
{
	EMIT(emitter, REX_W | (reg >= 8) << 2 | (index >= 8) << 1 | (base >= 8));
	if (opcode > 0xff)
		EMIT(emitter, opcode >> 8);
	EMIT(emitter, opcode & 0xff);
}

void emit_with_memory(struct emitter *emitter, enum opcode opcode, enum gpr gpr,
		      const struct address *address)
{
	bool has_base = address->base != GPR_NONE, has_index = address->index != GPR_NONE;
	bool is_short = has_base && address->displacement == (int8_t)address->displacement;
	unsigned int mod = !has_base ? 0 : is_short ? 1 : 2;

	if (address->is_in_fs)
		EMIT(emitter, PREFIX_FS);
	emit_opcode(emitter, opcode, gpr, address->index, address->base);
	if (has_base && !has_index && (address->base & 7) != RM_SIB)
		EMIT(emitter, MODRM(mod, gpr, address->base));
	else
		EMIT(emitter, MODRM(mod, gpr, RM_SIB),
		     MODRM(has_index ? __builtin_ctz(address->scale) : 0,
			   has_index ? address->index : SIB_NO_INDEX,
			   has_base ? address->base : SIB_NO_BASE));
	emit_bytes(emitter, &address->displacement, is_short ? 1 : 4);
}

void emit_context_operand(struct emitter *emitter, unsigned int reg, uint32_t offset)
{
	EMIT(emitter, MODRM(0, reg, RM_SIB), MODRM(0, SIB_NO_INDEX, SIB_NO_BASE));
	emit_u32(emitter, offset);
}

void emit_with_context(struct emitter *emitter, enum opcode opcode, enum gpr gpr, uint32_t offset)
{
	EMIT(emitter, PREFIX_GS);
	emit_opcode(emitter, opcode, gpr, 0, 0);
	emit_context_operand(emitter, gpr, offset);
}

void emit_constant(struct emitter *emitter, enum gpr gpr, uint64_t value)
{
	bool is_wide = value > UINT32_MAX;

	EMIT(emitter, (is_wide ? REX_W : REX) | (gpr >= 8), 0xb8 | (gpr & 7));
	emit_bytes(emitter, &value, is_wide ? 8 : 4);
}

void emit_jump_through(struct emitter *emitter, uint32_t context_offset)
{
	EMIT(emitter, PREFIX_GS, 0xff);
	emit_context_operand(emitter, 4, context_offset);
}

/* In one store, since other threads may be running the code. */
void emit_patch(uint8_t *displacement, const uint8_t *target)
{
	int32_t distance = (int32_t)(target - (displacement + sizeof(distance)));

	__asm__ volatile("movl %1, %0"
			 : "=m"(*(uint8_t(*)[4])displacement)
			 : "r"(distance)
			 : "memory");
}

uint8_t *emit_jump(struct emitter *emitter, unsigned int condition, const uint8_t *target)
{
	uint8_t *displacement;

	if (condition == CONDITION_ALWAYS)
		EMIT(emitter, 0xe9);
	else
		EMIT(emitter, 0x0f, 0x80 | condition);
	displacement = emit_here(emitter);
	emit_u32(emitter, 0);
	if (target)
		emit_patch(displacement, target);
	return displacement;
}

uint8_t *emit_short_jump(struct emitter *emitter, uint8_t opcode)
{
	EMIT(emitter, opcode, 0);
	return emit_here(emitter) - 1;
}

void emit_land_short_jump(const struct emitter *emitter, uint8_t *displacement)
{
	*displacement = (uint8_t)(emit_here(emitter) - (displacement + 1));
}

void emit_routine_call(struct emitter *emitter, uint32_t routine_offset, const void *data,
		       size_t size)
{
	uint8_t *displacement;

	EMIT(emitter, 0x4c, 0x8d, 0x1d); /* lea origin(%rip), %r11 */
	displacement = emit_here(emitter);
	emit_u32(emitter, 0);
	emit_jump_through(emitter, routine_offset);
	emit_bytes(emitter, data, size);
	emit_patch(displacement, emit_here(emitter));
}

void emit_load_r11(struct emitter *emitter)
{
	if (emitter->mark.state & STATE_R11_IS_LIVE)
		return;
	emit_with_context(emitter, OP_LOAD, GPR_R11, CONTEXT_AT(r11));
	emitter->mark.state |= STATE_R11_IS_LIVE;
}

void emit_free_r11(struct emitter *emitter)
{
	if (emitter->r11_is_dirty)
		emit_with_context(emitter, OP_STORE, GPR_R11, CONTEXT_AT(r11));
	emitter->r11_is_dirty = false;
	emitter->mark.state &= ~STATE_R11_IS_LIVE;
}

/* pushf would write to the red zone, and popf is slow. */
void emit_save_flags(struct emitter *emitter)
{
	emit_with_context(emitter, OP_STORE, GPR_RAX, CONTEXT_AT(rax));
	emitter->mark.state |= STATE_RAX_SPILLED;
	EMIT(emitter, 0x9f, 0x0f, 0x90, 0xc0); /* lahf; seto %al */
	emit_with_context(emitter, OP_STORE, GPR_RAX, CONTEXT_AT(flags));
	emit_with_context(emitter, OP_LOAD, GPR_RAX, CONTEXT_AT(rax));
	emitter->mark.state ^= STATE_RAX_SPILLED | STATE_FLAGS_SAVED;
}

void emit_restore_flags(struct emitter *emitter)
{
	emitter->mark.state |= STATE_RAX_SPILLED;
	emit_with_context(emitter, OP_LOAD, GPR_RAX, CONTEXT_AT(flags));
	EMIT(emitter, 0x04, 0x7f, 0x9e); /* add $127, %al, which overflows if it is 1; sahf */
	emit_with_context(emitter, OP_LOAD, GPR_RAX, CONTEXT_AT(rax));
	emitter->mark.state &= ~(STATE_RAX_SPILLED | STATE_FLAGS_SAVED);
}

/*
 * Emits a RIP-relative instruction with a register as its base, and a displacement of 0. The bit
 * that extends the base's number is in the REX, VEX, XOP or EVEX prefix, in the last three
 * inverted.
 */
static void emit_rebased(struct emitter *emitter, const struct step *step, enum gpr base)
{
	const struct rip_encoding *rip = &step->decoded.rip;
	uint8_t bytes[INSTRUCTION_BYTES_MAX], *prefix = bytes + rip->prefix_at;
	bool is_extended = base >= 8;

	memcpy(bytes, (const void *)step->pc, step->decoded.length);
	bytes[rip->modrm_at] = MODRM(2, bytes[rip->modrm_at] >> 3, base);
	memset(bytes + rip->modrm_at + 1, 0, sizeof(int32_t));
	emit_bytes(emitter, bytes, rip->prefix_at);
	if ((prefix[0] & 0xf0) == REX) {
		prefix[0] = (prefix[0] & ~1) | is_extended;
	} else if (prefix[0] == 0xc5 && is_extended) {
		/* The short VEX prefix lacks the bit, and becomes the long one. */
		EMIT(emitter, 0xc4);
		prefix[0] = (prefix[1] & 0x80) | 0x41;
		prefix[1] &= 0x7f;
	} else if (prefix[0] == 0xc4 || prefix[0] == 0x62 ||
		   (prefix[0] == 0x8f && rip->modrm_at > rip->prefix_at + 1)) {
		prefix[1] = (prefix[1] & ~0x20) | !is_extended << 5;
	} else if (is_extended) {
		EMIT(emitter, REX | 1);
	}
	emit_bytes(emitter, prefix, step->decoded.length - rip->prefix_at);
}

/* No instruction that has a RIP-relative operand uses all of these. */
static enum gpr find_unused_register(const struct decoded *decoded)
{
	static const enum gpr candidates[] = { GPR_RSI, GPR_RDI, GPR_RBP };

	FOR_EACH(gpr, candidates, ARRAY_SIZE(candidates))
		if (!(decoded->gprs_used & GPR_BIT(*gpr)))
			return *gpr;
	return GPR_RBX;
}

/* For an operand that is more than 2 GiB from the code cache, as a program's own data is. */
static void emit_far_copy(struct emitter *emitter, const struct step *step)
{
	const struct decoded *decoded = &step->decoded;
	enum gpr base = GPR_R11;

	if (decoded->gprs_used & GPR_BIT(GPR_R11) || decoded->rip.forbids_rex ||
	    decoded->length == INSTRUCTION_BYTES_MAX) {
		base = find_unused_register(decoded);
		emit_with_context(emitter, OP_STORE, base, CONTEXT_AT(borrowed));
		emitter->mark.borrowed = base;
	} else {
		emit_free_r11(emitter);
	}
	emit_constant(emitter, base, decoded->target);
	emit_rebased(emitter, step, base);
	emitter->mark.pc = step_next_pc(step);
	if (emitter->mark.borrowed)
		emit_with_context(emitter, OP_LOAD, base, CONTEXT_AT(borrowed));
	emitter->mark.borrowed = 0;
}

void emit_copy(struct emitter *emitter, const struct step *step)
{
	const struct decoded *decoded = &step->decoded;
	int64_t distance;
	uint8_t *copy;

	if (decoded->gprs_used & GPR_BIT(GPR_R11))
		emit_load_r11(emitter);
	copy = emit_here(emitter);
	distance = (int64_t)(decoded->target - (uintptr_t)(copy + decoded->length));
	if (decoded->rip.modrm_at && distance != (int32_t)distance) {
		emit_far_copy(emitter, step);
	} else {
		emit_bytes(emitter, (const void *)step->pc, decoded->length);
		if (decoded->rip.modrm_at)
			memcpy(copy + decoded->rip.modrm_at + 1, &distance, sizeof(int32_t));
	}
	emitter->r11_is_dirty |= decoded->gprs_written & GPR_BIT(GPR_R11);
	emitter->mark.pc = step_next_pc(step);
}
