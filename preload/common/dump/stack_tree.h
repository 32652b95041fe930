/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/stacks.h"

/* A tree of stacks while it is being built. A zeroed struct is empty. */
struct stack_tree {
	struct dump_stack_node *nodes; /* a caller comes before its callees */
	size_t count;
	size_t room;
	uint32_t *slots; /* a hash table of 2 x room: 0 if free, or 1 + the index of a node */
	struct arena arena;
};

/*
 * Adds the node's amounts to the one with the same caller, code and thread, which is made if it is
 * new. Returns 1 + its index, or 0 if there is no memory.
 */
uint32_t stack_tree_add(struct stack_tree *tree, const struct dump_stack_node *node);

/* Keeps at most so many of the costliest nodes. Each of the others goes into its caller. */
void stack_tree_prune(struct stack_tree *tree, size_t most);

void stack_tree_free(struct stack_tree *tree);

static inline uint64_t stack_node_us(const struct dump_stack_node *node)
{
	uint64_t sum = 0;

	for (int kind = 0; kind < TIME_KIND_COUNT; kind++)
		sum += node->us[kind];
	return sum;
}
