/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/loops/loops.h"
#include "preload/decode/dataflow.h"

/* What this directory's files share. A loop's body is taken as straight code, with all its arms. */

#define LINE_BYTES 64
/* What a call may change, in the System V ABI. */
#define CALLER_SAVED                             \
	(((UINT64_C(1) << REGISTER_COUNT) - 1) & \
	 ~(register_set)(GPR_BIT(GPR_RBX) | GPR_BIT(GPR_RSP) | GPR_BIT(GPR_RBP) | 0xf000))

struct instruction {
	uint64_t address;
	struct decoded decoded;
	struct dataflow dataflow;
	unsigned int stalls; /* a bit for each enum stall that it may cause */
};

struct body {
	struct instruction *instructions;
	size_t count;
	register_set written;
	register_set chased; /* each of these is loaded from an address that depends on itself */
};

/* Its first access to memory, or NULL. */
static inline const struct memory_access *access_of(const struct instruction *instruction)
{
	return instruction->decoded.access_count ? instruction->decoded.accesses : NULL;
}

static inline register_set address_registers(const struct memory_access *access)
{
	const struct address *address = &access->address;
	int index = address->index + (access->shape == SHAPE_GATHERED ? GPR_COUNT : 0);

	return (address->base < 0 ? 0 : UINT64_C(1) << address->base) |
	       (address->index < 0 ? 0 : UINT64_C(1) << index);
}

/* The index of the instruction at an address; or, if none starts there, the count. */
size_t body_index(const struct body *body, uint64_t address);

/* Sets the dependence and its chain, and body.chased. */
void find_dependence(struct body *body, struct loop_facts *facts);

#define PASSES 3

/* An access's addresses in successive iterations. */
struct trace {
	uint64_t addresses[PASSES];
	uint64_t real_address; /* one that the program used near the sample; or 0 */
	bool is_scattered;     /* they depend on loaded data, or on a hash */
};

/* Fills in a trace for each instruction. Without a snapshot, only differences mean anything. */
void trace_addresses(const struct body *body, const struct dump_snapshot *snapshot,
		     struct trace *traces);

/* Sets the streams and the footprint, and marks the instructions that may stall on memory. */
void find_streams(struct body *body, const struct loop_observations *seen, struct loop_facts *facts,
		  struct arena *arena);
