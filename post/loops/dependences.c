/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What an iteration needs of the last. Each register that the loop changes is followed through one
 * iteration. If its value at the end depends on that at the start, what lay between tells the kind.
 */
#include "post/loops/body.h"
#include "preload/common/base/macro.h"

enum link {
	LINK_LOAD = 1,
	LINK_SUM = 2,
	LINK_PRODUCT = 4, /* or any other arithmetic on floating point */
};

/* How a register's value derives from the one that is being followed. */
struct chain {
	unsigned int length; /* 0 if it does not */
	unsigned int links;
};

static void merge(struct chain *sum, const struct chain *chains, register_set inputs,
		  unsigned int link)
{
	for (; inputs; inputs &= inputs - 1) {
		int reg = __builtin_ctzll(inputs);

		if (chains[reg].length) {
			sum->length = MAX(sum->length, chains[reg].length);
			sum->links |= chains[reg].links | link;
		}
	}
}

static struct chain chain_through(const struct instruction *instruction, const struct chain *chains)
{
	const struct dataflow *dataflow = &instruction->dataflow;
	const struct memory_access *access = access_of(instruction);
	struct chain result = {};

	if (dataflow->operation == OPERATION_FLOAT_ADD) {
		merge(&result, chains, dataflow->reads, LINK_SUM);
	} else {
		merge(&result, chains, dataflow->addend, LINK_SUM);
		merge(&result, chains, dataflow->reads & ~dataflow->addend,
		      dataflow->operation > OPERATION_FLOAT_ADD ? LINK_PRODUCT : 0);
	}
	if (access && dataflow->loads)
		merge(&result, chains, address_registers(access), LINK_LOAD);
	result.length += result.length && dataflow->operation != OPERATION_MOVE;
	return result;
}

/* A sum whose every step is stored, as in a running total, cannot be reordered. */
static struct chain follow(const struct body *body, int followed, bool *is_stored)
{
	struct chain chains[REGISTER_COUNT] = {};

	chains[followed].length = 1;
	FOR_EACH(instruction, body->instructions, body->count) {
		const struct memory_access *access = access_of(instruction);
		struct chain result = chain_through(instruction, chains);

		*is_stored |= result.length && access && access->kind != ACCESS_READ &&
			      address_registers(access) & body->written;
		for (register_set set = instruction->dataflow.writes; set; set &= set - 1)
			chains[__builtin_ctzll(set)] = result;
	}
	return chains[followed];
}

static enum dependence dependence_of(int reg, struct chain chain, bool is_stored)
{
	if (reg < GPR_COUNT)
		return chain.links & LINK_LOAD ? DEPENDENCE_POINTER : DEPENDENCE_NONE;
	if (chain.links & LINK_PRODUCT || (chain.links & LINK_SUM && is_stored))
		return DEPENDENCE_RECURRENCE;
	return chain.links & LINK_SUM ? DEPENDENCE_REDUCTION : DEPENDENCE_NONE;
}

void find_dependence(struct body *body, struct loop_facts *facts)
{
	for (int reg = 0; reg < REGISTER_COUNT; reg++) {
		bool is_stored = false;
		struct chain chain =
			body->written >> reg & 1 ? follow(body, reg, &is_stored) : (struct chain){};
		enum dependence dependence = dependence_of(reg, chain, is_stored);
		unsigned int length = MAX(chain.length, 2) - 1;

		if (dependence == DEPENDENCE_POINTER)
			body->chased |= UINT64_C(1) << reg;
		if (dependence > facts->dependence)
			facts->chain_length = 0;
		if (dependence != DEPENDENCE_NONE && dependence >= facts->dependence) {
			facts->dependence = dependence;
			facts->chain_length = MAX(facts->chain_length, length);
		}
	}
}
