/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/decode/instruction.h"

/* How values flow through one instruction: what it takes to reason about a loop. */

enum operation {
	OPERATION_OTHER,
	OPERATION_MOVE, /* the value stays, though it may be widened, shuffled or converted */

	/* On integers: destination = destination OPERATION source. */
	OPERATION_ADD,
	OPERATION_SUBTRACT,
	OPERATION_MULTIPLY, /* with three operands, source x immediate */
	OPERATION_SHIFT_LEFT,
	OPERATION_ADDRESS, /* lea */
	OPERATION_DIVIDE,
	OPERATION_ATOMIC,

	OPERATION_FLOAT_ADD, /* or subtract, or take the lesser or the greater */
	OPERATION_FLOAT_MULTIPLY,
	OPERATION_FLOAT_FMA,
	OPERATION_FLOAT_DIVIDE,
	OPERATION_FLOAT_ROOT,
	OPERATION_COUNT,
};

/* A set of registers: the general ones in the low bits, and then the vector ones. */
typedef uint64_t register_set;

#define REGISTER_COUNT (GPR_COUNT + 32)
#define ALL_GPRS ((UINT64_C(1) << GPR_COUNT) - 1)

struct dataflow {
	enum operation operation;
	register_set reads; /* for their values; not those that only make up an address */
	register_set writes;
	register_set addend;  /* of an FMA */
	register_set divisor; /* of a division; empty if it is in memory */
	bool loads;
	bool is_legacy_sse; /* in an encoding from before AVX */

	/* Of an operation on integers. Without a source or a load, the operand is the immediate. */
	int8_t destination; /* enum gpr */
	int8_t source;
	bool has_immediate;
	int64_t immediate;
	struct address address; /* of OPERATION_ADDRESS */
};

/* As decode(), which it includes. */
bool decode_with_dataflow(struct decoded *decoded, struct dataflow *dataflow, const uint8_t *code,
			  size_t size, uint64_t pc);
