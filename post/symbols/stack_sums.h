/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/process.h"
#include "preload/common/dump/stack_tree.h"

/* The stacks of many processes, in one tree. Its objects are those of the profile_sums around it.
 */

/* A zeroed struct is empty. */
struct stack_sums {
	struct stack_tree tree;
	double window_seconds;
	double processes;
	struct dump_usage usage;

	/* Of the process that was longest outside MPI. Addresses mean nothing across processes. */
	struct busiest_process {
		double seconds;
		uint64_t key; /* decides between equals, whichever came first */
		struct dump_stack_node
			*nodes; /* "caller" is the number of the same node in the tree */
		size_t node_count;
		struct dump_snapshot *snapshots;
		size_t snapshot_count;
		struct arena arena;
	} busiest;
};

/* "objects" gives the sums' index for each of the other's objects. */
void stack_sums_add(struct stack_sums *sums, const struct dump_process *process,
		    const int32_t *objects);
void stack_sums_join(struct stack_sums *sums, const struct stack_sums *other,
		     const int32_t *objects, size_t object_count);
void stack_sums_free(struct stack_sums *sums);
