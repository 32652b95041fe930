/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <Zydis/Zydis.h>

#include "preload/decode/instruction.h"

/* What this directory's files share. */

/* clang-format off */
#define ZYDIS_FUNCTIONS(X) \
	X(GetVersion) X(DecoderInit) X(DecoderEnableMode) X(DecoderDecodeFull) X(MnemonicGetString) \
	X(RegisterGetId) X(RegisterGetLargestEnclosing) X(RegisterGetWidth)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): "name" is declared here */
#define ZYDIS_POINTER(name) __typeof__(Zydis##name) *name;
extern struct zydis_library {
	ZYDIS_FUNCTIONS(ZYDIS_POINTER)
} libzydis;

struct zydis_instruction {
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* As decode(), and leaves all that Zydis found. */
bool decode_keeping(struct decoded *decoded, struct zydis_instruction *zydis, const uint8_t *code,
		    size_t size, uint64_t pc);

/* Of any part of a general register, such as al or r8d. GPR_NONE for other registers. */
enum gpr gpr_of(ZydisRegister reg);

struct flops decode_flops(const struct zydis_instruction *zydis);

/* Fills in the accesses, and a mask of signs if there is one. An opmask must be known already. */
void decode_accesses(struct decoded *decoded, const struct zydis_instruction *zydis);
