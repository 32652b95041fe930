/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/symbols/stack_sums.h"

#include <string.h>

#include "preload/common/support/alloc.h"

struct renumbering {
	const int32_t *objects;
	size_t object_count;
	uint32_t *nodes; /* by 1 + the other's index */
};

static struct dump_code_address own_code(const struct renumbering *own,
					 struct dump_code_address code)
{
	if ((size_t)code.object >= own->object_count)
		return (struct dump_code_address){ .object = -1 };
	return (struct dump_code_address){ own->objects[code.object], code.address };
}

/* A dump may say anything, so a caller that does not come earlier is none. */
static void add_nodes(struct stack_sums *sums, struct renumbering *own,
		      const struct dump_stack_node *nodes, size_t count)
{
	own->nodes = must_have(calloc(count + 1, sizeof(*own->nodes)));
	for (size_t i = 0; i < count; i++) {
		struct dump_stack_node node = nodes[i];

		node.caller = node.caller <= i ? own->nodes[node.caller] : 0;
		node.code = own_code(own, node.code);
		own->nodes[i + 1] = stack_tree_add(&sums->tree, &node);
		must_have(own->nodes[i + 1] ? sums : NULL);
	}
}

static void add_usage(struct dump_usage *sum, const struct dump_usage *part)
{
	sum->page_faults += part->page_faults;
	sum->io_calls += part->io_calls;
	sum->io_bytes += part->io_bytes;
	sum->met_denormals |= part->met_denormals;
}

/* Nodes that are not numbered yet are those of a process, in its own order. */
static void offer_busiest(struct busiest_process *busiest, const struct busiest_process *offered,
			  const struct renumbering *own, bool is_numbered)
{
	struct arena *arena = &busiest->arena;

	if (busiest->nodes &&
	    (offered->seconds != busiest->seconds ? offered->seconds < busiest->seconds
						  : offered->key < busiest->key))
		return;
	arena_reset(arena);
	*busiest = (struct busiest_process){ offered->seconds, offered->key, .arena = *arena };
	busiest->nodes = NEW(arena, struct dump_stack_node, offered->node_count + 1);
	FOR_EACH(node, offered->nodes, offered->node_count) {
		struct dump_stack_node *copy = &busiest->nodes[busiest->node_count++];

		*copy = *node;
		copy->caller = own->nodes[is_numbered ? node->caller : busiest->node_count];
	}
	FOR_EACH(snapshot, offered->snapshots, offered->snapshot_count) {
		uint64_t *registers = NEW(arena, uint64_t, SNAPSHOT_REGISTERS);

		if (snapshot->register_count < SNAPSHOT_REGISTERS)
			continue;
		memcpy(registers, snapshot->registers, SNAPSHOT_REGISTERS * sizeof(*registers));
		*APPEND(arena, busiest->snapshots, busiest->snapshot_count) =
			(struct dump_snapshot){ own_code(own, snapshot->code), snapshot->tid,
						registers, SNAPSHOT_REGISTERS };
	}
}

void stack_sums_add(struct stack_sums *sums, const struct dump_process *process,
		    const int32_t *objects)
{
	struct renumbering own = { objects, process->object_count };
	double seconds = (double)(process->end_ns - MIN(process->begin_ns, process->end_ns)) / 1e9;
	struct busiest_process offered = { seconds,
					   process->key,
					   process->stack_nodes,
					   process->stack_node_count,
					   process->snapshots,
					   process->snapshot_count };

	add_nodes(sums, &own, process->stack_nodes, process->stack_node_count);
	sums->window_seconds += seconds;
	sums->processes++;
	add_usage(&sums->usage, &process->usage);
	FOR_EACH(thread, process->threads, process->thread_count)
		if (thread->role == THREAD_MAIN)
			offered.seconds -= (double)thread->mpi_ns / 1e9;
	offer_busiest(&sums->busiest, &offered, &own, false);
	free(own.nodes);
}

void stack_sums_join(struct stack_sums *sums, const struct stack_sums *other,
		     const int32_t *objects, size_t object_count)
{
	struct renumbering own = { objects, object_count };

	add_nodes(sums, &own, other->tree.nodes, other->tree.count);
	sums->window_seconds += other->window_seconds;
	sums->processes += other->processes;
	add_usage(&sums->usage, &other->usage);
	if (other->busiest.nodes)
		offer_busiest(&sums->busiest, &other->busiest, &own, true);
	free(own.nodes);
}

void stack_sums_free(struct stack_sums *sums)
{
	stack_tree_free(&sums->tree);
	arena_free(&sums->busiest.arena);
}
