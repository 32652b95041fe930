/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/dump/stack_tree.h"

#include "preload/common/base/macro.h"
#include "tests/lib/unit.h"

static uint32_t add(struct stack_tree *tree, uint32_t caller, uint64_t address, uint64_t us)
{
	return stack_tree_add(tree,
			      &(struct dump_stack_node){ caller, { 0, address }, .user_us = us });
}

static void a_rare_stack_goes_into_its_caller(void **state)
{
	struct stack_tree tree = { 0 };
	uint32_t root = add(&tree, 0, 1, 0);

	add(&tree, root, 2, 900000);
	add(&tree, root, 2, 100000);
	for (uint64_t address = 3; address < 13; address++)
		add(&tree, add(&tree, root, address, 0), 99, 4000);
	assert_int_equal(tree.count, 22);
	stack_tree_prune(&tree, 5);
	assert_int_equal(tree.count, 2);
	assert_int_equal(tree.nodes[0].user_us, 40000);
	assert_int_equal(tree.nodes[1].user_us, 1000000);
	assert_int_equal(tree.nodes[1].caller, 1);
	stack_tree_free(&tree);
}

static void pruning_keeps_all_the_time_and_callers_first(void **state)
{
	struct stack_tree tree = { 0 };
	uint64_t seed = 1, added = 0;

	for (int round = 0; round < 20; round++) {
		size_t most = 2 + random_below(&seed, 500);
		uint64_t kept = 0;

		for (int i = 0; i < 1000; i++) {
			uint64_t us = random_below(&seed, 1 << random_below(&seed, 24));

			add(&tree, random_below(&seed, tree.count + 1), random_below(&seed, 50),
			    us);
			added += us;
		}
		stack_tree_prune(&tree, most);
		assert_true(tree.count <= most);
		FOR_EACH(node, tree.nodes, tree.count) {
			assert_true(node->caller <= node - tree.nodes);
			kept += node->user_us;
		}
		assert_int_equal(kept, added);
	}
	stack_tree_free(&tree);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_rare_stack_goes_into_its_caller),
		cmocka_unit_test(pruning_keeps_all_the_time_and_callers_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
