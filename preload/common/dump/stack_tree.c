/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/dump/stack_tree.h"

static bool is_same_place(const struct dump_stack_node *a, const struct dump_stack_node *b)
{
	return a->code.address == b->code.address && a->caller == b->caller &&
	       a->code.object == b->code.object && a->on_main_thread == b->on_main_thread;
}

static uint32_t *find_slot(const struct stack_tree *tree, const struct dump_stack_node *node)
{
	uint64_t key = node->code.address + ((uint64_t)node->code.object << 52) +
		       node->caller * UINT64_C(0xc2b2ae3d27d4eb4f);

	for (size_t i = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;; i++) {
		uint32_t *slot = &tree->slots[i & (2 * tree->room - 1)];

		if (*slot == 0 || is_same_place(&tree->nodes[*slot - 1], node))
			return slot;
	}
}

static bool grow(struct stack_tree *tree)
{
	struct stack_tree larger = { .room = tree->room ? 2 * tree->room : 256 };

	larger.nodes = ARENA_NEW(&larger.arena, struct dump_stack_node, larger.room);
	larger.slots = ARENA_NEW(&larger.arena, uint32_t, 2 * larger.room);
	if (!larger.nodes || !larger.slots) {
		stack_tree_free(&larger);
		return false;
	}
	FOR_EACH(node, tree->nodes, tree->count)
		stack_tree_add(&larger, node);
	stack_tree_free(tree);
	*tree = larger;
	return true;
}

uint32_t stack_tree_add(struct stack_tree *tree, const struct dump_stack_node *node)
{
	struct dump_stack_node *sum;
	uint32_t *slot;

	if (tree->count == tree->room && !grow(tree))
		return 0;
	slot = find_slot(tree, node);
	if (*slot == 0) {
		tree->nodes[tree->count] = *node;
		return *slot = (uint32_t)++tree->count;
	}
	sum = &tree->nodes[*slot - 1];
	sum->samples += node->samples;
	for (int kind = 0; kind < TIME_KIND_COUNT; kind++)
		sum->us[kind] += node->us[kind];
	return *slot;
}

static size_t count_above(const uint64_t *totals, size_t count, uint64_t limit)
{
	size_t above = 0;

	FOR_EACH(total, totals, count)
		above += *total > limit;
	return above;
}

/* A caller costs at least as much as its callee, so whatever is kept keeps its callers. */
void stack_tree_prune(struct stack_tree *tree, size_t most)
{
	uint64_t *totals = ARENA_NEW(&tree->arena, uint64_t, tree->count), limit = 1000;
	uint32_t *new_numbers = ARENA_NEW(&tree->arena, uint32_t, tree->count + 1);
	struct stack_tree pruned = { 0 };

	if (!totals || !new_numbers)
		return;
	for (size_t i = tree->count; i-- > 0;) {
		totals[i] += stack_node_us(&tree->nodes[i]);
		if (tree->nodes[i].caller)
			totals[tree->nodes[i].caller - 1] += totals[i];
	}
	/* Two are for the unknown code of the main thread and of the others. */
	while (count_above(totals, tree->count, limit) + 2 > MAX(most, 2))
		limit += limit / 4;
	for (size_t i = 0; i < tree->count; i++) {
		struct dump_stack_node node = tree->nodes[i];

		node.caller = new_numbers[node.caller];
		if (totals[i] <= limit && node.caller && pruned.nodes) {
			node.code = pruned.nodes[node.caller - 1].code;
			node.caller = pruned.nodes[node.caller - 1].caller;
		} else if (totals[i] <= limit) {
			node.code = (struct dump_code_address){ .object = -1 };
		}
		new_numbers[i + 1] = stack_tree_add(&pruned, &node);
	}
	stack_tree_free(tree);
	*tree = pruned;
}

void stack_tree_free(struct stack_tree *tree)
{
	arena_free(&tree->arena);
	*tree = (struct stack_tree){ 0 };
}
