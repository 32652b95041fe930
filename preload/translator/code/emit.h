/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/translator/code/region.h"

/* Writing x86-64 code, with the marks that say what it has done to the program's state. */

/* Of instructions on 64 bits that have a ModRM byte. */
enum opcode {
	OP_ADD_TO_MEMORY = 0x01,
	OP_ADD = 0x03,
	OP_SUBTRACT_FROM_MEMORY = 0x29,
	OP_CMP = 0x3b,
	OP_MOVSXD = 0x63,
	OP_STORE = 0x89,
	OP_LOAD = 0x8b,
	OP_LEA = 0x8d,
	OP_INC = 0xff, /* with GPR_RAX */
	OP_IMUL = 0x0faf,
};

#define CONDITION_BELOW 2
#define CONDITION_EQUAL 4
#define CONDITION_ALWAYS 16

struct emitter {
	const struct region *region;
	enum mode mode;
	struct section *section;
	struct mark mark;  /* the state that holds for the next byte */
	bool r11_is_dirty; /* it is live, and the context's copy is out of date */
};

static inline uint8_t *emit_here(const struct emitter *emitter)
{
	return emitter->section->code + emitter->section->used;
}

/* Whatever is emitted gets a mark if the state has changed, so callers only keep that up to date.
 */
void emit_bytes(struct emitter *emitter, const void *bytes, size_t size);
#define EMIT(emitter, ...)                                    \
	emit_bytes(emitter, (const uint8_t[]){ __VA_ARGS__ }, \
		   sizeof((const uint8_t[]){ __VA_ARGS__ }))
void emit_u32(struct emitter *emitter, uint32_t value);
void emit_padding(struct emitter *emitter, size_t size);

/* What comes next is a way into the mark's pc. */
void emit_entry(struct emitter *emitter, enum entry_kind kind);

/* An emitter for the cold section, in the same state. */
struct emitter emit_aside(const struct emitter *emitter);

void emit_with_memory(struct emitter *emitter, enum opcode opcode, enum gpr gpr,
		      const struct address *address);
/* With a member of the context, by CONTEXT_AT(). */
void emit_with_context(struct emitter *emitter, enum opcode opcode, enum gpr gpr, uint32_t offset);
/* Only the ModRM byte and what follows it, for such an operand. */
void emit_context_operand(struct emitter *emitter, unsigned int reg, uint32_t offset);
void emit_constant(struct emitter *emitter, enum gpr gpr, uint64_t value);
void emit_jump_through(struct emitter *emitter, uint32_t context_offset);

/* These return the displacement, for emit_patch(). The target may be NULL until then. */
uint8_t *emit_jump(struct emitter *emitter, unsigned int condition, const uint8_t *target);
uint8_t *emit_short_jump(struct emitter *emitter, uint8_t opcode);
void emit_patch(uint8_t *displacement, const uint8_t *target);
/* Makes a short jump lead here. */
void emit_land_short_jump(const struct emitter *emitter, uint8_t *displacement);

/*
 * Jumps to the gate or to record_access, with the origin just after these bytes of data. Their last
 * is the reason.
 */
void emit_routine_call(struct emitter *emitter, uint32_t routine_offset, const void *data,
		       size_t size);

/* Brings the program's r11 into the register, or frees the register for our own use. */
void emit_load_r11(struct emitter *emitter);
void emit_free_r11(struct emitter *emitter);

/* Around code that changes the flags where they are live. */
void emit_save_flags(struct emitter *emitter);
void emit_restore_flags(struct emitter *emitter);

/* Copies an instruction that does not transfer control. */
void emit_copy(struct emitter *emitter, const struct step *step);
