/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/entries.h"

#include "preload/common/dump/profile_table.h"

#define CALLERS_MAX 12

/* Its entries name objects by their numbers in the code map, not by the dump's indices. */
static struct profile_table table;
static bool cannot_read_memory;

bool profile_start(void)
{
	table = (struct profile_table){};
	cannot_read_memory = code_map_start() < 0;
	return !cannot_read_memory;
}

bool profile_is_possible(void)
{
	return !cannot_read_memory;
}

static struct dump_profile_entry entry_in(struct code_object *object, uintptr_t address)
{
	struct dump_profile_entry entry =
		PROFILE_ENTRY_NOWHERE(object ? object->kind : PROFILE_ENTRY_CODE);

	if (object && object->kind == PROFILE_ENTRY_CODE) {
		entry.code.object = object->number;
		entry.code.address = unwind_function_start(object, address) - object->bias;
	}
	return entry;
}

struct dump_profile_entry profile_entry_at(uintptr_t address)
{
	return entry_in(code_map_find(address), address);
}

/* Moves to the nearest frame that is outside the system libraries. NULL if there is no way. */
static struct code_object *find_calling_object(struct code_object *object,
					       struct stack_frame *frame)
{
	for (int i = 0; i < CALLERS_MAX && object && unwind_step(object, frame); i++) {
		object = code_map_find(frame->pc);
		if (object && !object->is_system_library)
			return object;
	}
	return NULL;
}

struct dump_profile_entry profile_entry_of_frame(struct stack_frame frame, bool in_kernel)
{
	struct code_object *object = code_map_find(frame.pc), *caller;
	uintptr_t pc = frame.pc;

	caller = object && object->is_system_library ? find_calling_object(object, &frame) : NULL;
	/* A region's body that ends in a jump to memset leaves the runtime as the only caller. */
	if (caller && caller->kind == PROFILE_ENTRY_OPENMP && !unwind_call_is_direct(frame.pc))
		caller = NULL;
	if (caller && (caller->kind != PROFILE_ENTRY_CODE || in_kernel || object->is_vdso))
		return entry_in(caller, frame.pc);
	return entry_in(object, pc);
}

void profile_add(const struct dump_profile_entry *entry)
{
	struct dump_profile_entry copy = *entry;

	if (table.count >= DUMP_PROFILE_ENTRIES_MAX - PROFILE_ENTRY_KIND_COUNT)
		copy.code = (struct dump_code_address){ .object = -1 };
	profile_table_add(&table, &copy);
}

void profile_forget(void)
{
	profile_table_free(&table);
}

void profile_describe(struct totals *totals)
{
	struct dump_process *process = totals->process;

	if (cannot_read_memory)
		totals->add_note(
			totals, "functions_unavailable",
			"There is no profile by function: the process may not read its own /proc/self/mem; mount /proc, and run a program that does not change its user.");
	process->entries = ARENA_NEW(totals->arena, struct dump_profile_entry, table.count);
	if (!process->entries)
		return;
	FOR_EACH(entry, table.entries, table.count) {
		struct dump_profile_entry *copy = &process->entries[process->entry_count++];
		const struct dump_object *file;

		*copy = *entry;
		if (entry->code.object < 0)
			continue;
		file = &code_map_by_number(entry->code.object)->file;
		copy->code.object = totals->add_object(totals, file->path, file->build_id);
	}
}
