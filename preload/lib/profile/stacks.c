/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/stacks.h"

#include <string.h>
#include <unistd.h>

#include "preload/common/base/text.h"
#include "preload/common/dump/stack_tree.h"

/* These two keep the dump of a day's run under 1 MiB. */
#define NODES_MAX 6144
#define SNAPSHOTS_KEPT 320

static struct stack_tree tree;
static pid_t main_thread;

static struct snapshot {
	struct dump_code_address code;
	pid_t tid;
	uint64_t registers[SNAPSHOT_REGISTERS];
} snapshots[SNAPSHOTS_KEPT];
static uint64_t snapshots_offered;

static void push(struct call_stack *stack, const struct code_object *object, uintptr_t address)
{
	stack->frames[stack->depth++] =
		(struct dump_code_address){ object->number, address - object->bias };
}

static void append(struct call_stack *stack, const struct dump_code_address *frames, size_t count)
{
	FOR_EACH(frame, frames, MIN(count, STACK_DEPTH_MAX - stack->depth))
		stack->frames[stack->depth++] = *frame;
}

static struct entrance *entrance_of(struct entrances *entrances, int32_t object)
{
	return &entrances->of[(uint32_t)object % ARRAY_SIZE(entrances->of)];
}

/* A stack that ends in the C library or in the program is taken to be whole. */
static void note_entrances(const struct call_stack *stack, struct entrances *entrances)
{
	for (size_t i = 1; i < stack->depth; i++) {
		int32_t object = stack->frames[i - 1].object;
		struct entrance *entrance = entrance_of(entrances, object);

		if (object == stack->frames[i].object || code_map_by_number(object)->is_program ||
		    code_map_by_number(object)->is_system_library ||
		    code_map_by_number(stack->frames[i].object)->is_system_library)
			continue;
		entrance->object = object;
		entrance->callers.depth = 0;
		append(&entrance->callers, &stack->frames[i], stack->depth - i);
	}
}

void call_stack_unwind(struct call_stack *stack, struct stack_frame frame,
		       struct entrances *entrances)
{
	struct code_object *object = code_map_find(frame.pc);
	const struct entrance *entrance;

	for (stack->depth = 0; object && stack->depth < STACK_DEPTH_MAX;) {
		push(stack, object, frame.pc);
		object = unwind_step(object, &frame) ? code_map_find_caller(frame.pc) : NULL;
	}
	if (stack->depth == 0)
		return;
	entrance = entrance_of(entrances, stack->frames[stack->depth - 1].object);
	if (entrance->object == stack->frames[stack->depth - 1].object &&
	    entrance->callers.depth > 0)
		append(stack, entrance->callers.frames, entrance->callers.depth);
	else
		note_entrances(stack, entrances);
}

void call_stack_at(struct call_stack *stack, uintptr_t address)
{
	const struct code_object *object = code_map_find(address);

	stack->depth = 0;
	if (object)
		push(stack, object, address);
}

void stacks_add(const struct call_stack *stack, pid_t tid, enum time_kind kind, uint64_t ns,
		bool is_sample)
{
	struct dump_stack_node node = { .code.object = -1, .on_main_thread = tid == main_thread };

	if (tree.count + STACK_DEPTH_MAX > NODES_MAX)
		stack_tree_prune(&tree, NODES_MAX * 3 / 4);
	for (size_t i = stack->depth; i-- > 0;) {
		node.code = stack->frames[i];
		if (i > 0)
			node.caller = stack_tree_add(&tree, &node);
	}
	node.samples = is_sample;
	node.us[kind] = (ns + 500) / 1000;
	stack_tree_add(&tree, &node);
}

void stacks_offer_snapshot(struct dump_code_address code, pid_t tid,
			   const uint64_t registers[SNAPSHOT_REGISTERS])
{
	uint64_t place = snapshots_offered++;

	if (place >= SNAPSHOTS_KEPT)
		place = (hash_bytes(HASH_START, &place, sizeof(place)) >> 16) % snapshots_offered;
	if (place >= SNAPSHOTS_KEPT)
		return;
	snapshots[place] = (struct snapshot){ code, tid };
	memcpy(snapshots[place].registers, registers, sizeof(snapshots->registers));
}

void stacks_start(void)
{
	tree = (struct stack_tree){ 0 };
	snapshots_offered = 0;
	main_thread = getpid();
}

void stacks_forget(void)
{
	stack_tree_free(&tree);
	snapshots_offered = 0;
}

/* "indices" remembers 2 + each object's index in the dump, since there are thousands of nodes. */
static void renumber(struct dump_code_address *code, struct totals *totals, int32_t *indices)
{
	const struct dump_object *file;

	if (code->object < 0)
		return;
	file = &code_map_by_number(code->object)->file;
	if (!indices[code->object])
		indices[code->object] = 2 + totals->add_object(totals, file->path, file->build_id);
	code->object = indices[code->object] - 2;
}

void stacks_describe(struct totals *totals)
{
	struct dump_process *process = totals->process;
	size_t kept = MIN(snapshots_offered, SNAPSHOTS_KEPT);
	int32_t *indices = ARENA_NEW(totals->arena, int32_t, DUMP_OBJECTS_MAX);

	process->stack_nodes = ARENA_NEW(totals->arena, struct dump_stack_node, tree.count);
	process->snapshots = ARENA_NEW(totals->arena, struct dump_snapshot, kept);
	if (!indices || !process->stack_nodes || !process->snapshots)
		return;
	FOR_EACH(node, tree.nodes, tree.count) {
		struct dump_stack_node *copy = &process->stack_nodes[process->stack_node_count++];

		*copy = *node;
		renumber(&copy->code, totals, indices);
	}
	FOR_EACH(snapshot, snapshots, kept) {
		struct dump_snapshot *copy = &process->snapshots[process->snapshot_count++];

		*copy = (struct dump_snapshot){ snapshot->code, (uint32_t)snapshot->tid,
						snapshot->registers, SNAPSHOT_REGISTERS };
		renumber(&copy->code, totals, indices);
	}
}
