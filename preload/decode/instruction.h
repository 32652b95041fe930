/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "preload/common/cache/cache.h"

/*
 * What one x86-64 instruction does: its FLOPs, its accesses to memory, the registers and flags that
 * it uses, and where control goes next. This is all that the rest knows of the decoder, Zydis.
 */

#define INSTRUCTION_BYTES_MAX 15

/* The general registers, by their numbers in the encoding. */
enum gpr {
	GPR_NONE = -1,
	/* clang-format off */
	GPR_RAX, GPR_RCX, GPR_RDX, GPR_RBX, GPR_RSP, GPR_RBP, GPR_RSI, GPR_RDI,
	GPR_R8, GPR_R9, GPR_R10, GPR_R11, GPR_R12, GPR_R13, GPR_R14, GPR_R15,
	/* clang-format on */
	GPR_COUNT
};

#define GPR_BIT(gpr) (1U << (gpr))

/* CF, PF, AF, ZF, SF and OF, at their places in RFLAGS. */
#define STATUS_FLAGS 0x8d5

enum flow {
	FLOW_NEXT,
	FLOW_JUMP,
	FLOW_BRANCH,	 /* Jcc */
	FLOW_RCX_BRANCH, /* jrcxz and the loop instructions, which have only a short form */
	FLOW_CALL,
	FLOW_INDIRECT_JUMP,
	FLOW_INDIRECT_CALL,
	FLOW_RETURN,
	FLOW_SYSCALL,
	/* Traps, far transfers, transactions, tiles and any use of gs: nothing more is said. */
	FLOW_OPAQUE,
};

struct address {
	int64_t displacement; /* the whole address, if is_absolute */
	int8_t base;	      /* enum gpr */
	int8_t index;	      /* likewise; of a gather, a vector register's number */
	uint8_t scale;
	bool is_absolute; /* RIP-relative ones are given so too */
	bool is_in_fs;
};

enum access_shape {
	SHAPE_WHOLE,
	SHAPE_MASKED,	  /* the elements that the mask selects */
	SHAPE_COMPRESSED, /* as many elements as the mask selects, from the first on */
	SHAPE_GATHERED,	  /* each selected element has an index of its own; also of a scatter */
	SHAPE_REPEATED,	  /* rcx elements */
};

/* An instruction that reads a place and writes it back has one access, which is a write. */
struct memory_access {
	struct address address;
	enum access_kind kind;
	enum access_shape shape;
	uint16_t size; /* in bytes. Of one element, unless the shape is SHAPE_WHOLE */
	uint8_t lanes; /* how many bits of the mask apply */
	uint8_t index_size;
};

enum mask_kind {
	MASK_NONE,
	MASK_OPMASK, /* k1 to k7 */
	MASK_SIGNS,  /* the sign bits of a vector register's elements, as in AVX2 */
};

/* Under an opmask, only the lanes that it selects count. */
struct flops {
	uint8_t per_lane; /* 0 if it does no arithmetic */
	uint8_t lanes;
	enum simulator_counter counter; /* its precision and width */
};

/* Where the parts of a RIP-relative instruction are, for whoever has to move it. */
struct rip_encoding {
	uint8_t modrm_at; /* 0 if the instruction is not RIP-relative */
	/* Its REX, VEX, XOP or EVEX prefix; or else its opcode, where a REX prefix would go. */
	uint8_t prefix_at;
	bool forbids_rex; /* it names ah, bh, ch or dh */
};

struct decoded {
	uint8_t length;
	enum flow flow;
	uint8_t condition; /* of FLOW_BRANCH, as in its opcode */
	/* Where a direct transfer goes, or what a RIP-relative operand points to. */
	uint64_t target;
	/* An indirect transfer's target is in this register, or else at accesses[0]. */
	int8_t target_gpr;
	struct rip_encoding rip;

	int32_t increment;  /* if all it does is to add this constant to the whole of target_gpr */
	uint16_t gprs_used; /* read or written */
	uint16_t gprs_written;
	uint8_t opmasks_written;
	uint16_t flags_read;
	uint16_t flags_killed; /* always overwritten, whatever the operands */

	enum mask_kind mask_kind;
	uint8_t mask_register;
	struct flops flops;
	/* Pushes, pops and prefetches have none, nor has an access by a 32-bit address. */
	struct memory_access accesses[2];
	uint8_t access_count;
};

/* Call it first. False if the release of Zydis that this was built for is not there. */
bool decoder_load(void);

/* Decodes the instruction that would lie at pc. False if it is invalid, unknown or cut short. */
bool decode(struct decoded *decoded, const uint8_t *code, size_t size, uint64_t pc);
