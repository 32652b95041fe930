/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/entries.h"

#include "preload/common/dump/profile_table.h"
#include "preload/lib/profile/memory.h"

#define CALLERS_MAX 12

/* Its objects are given by their numbers. */
static struct spot_table table;
static bool is_blind;

bool spots_start(void)
{
	table = (struct spot_table){};
	code_map_start();
	is_blind = memory_open() < 0;
	return !is_blind;
}

static struct dump_spot spot_in(struct code_object *object, uintptr_t address)
{
	struct dump_spot spot = SPOT_NOWHERE(object ? object->kind : SPOT_CODE);

	if (object && object->kind == SPOT_CODE) {
		spot.place.object = object->number;
		spot.place.address = frames_function_start(object, address) - object->bias;
	}
	return spot;
}

struct dump_spot spots_at(uintptr_t address)
{
	return spot_in(code_map_find(address), address);
}

/* Moves to the nearest frame that is outside the serving libraries. NULL if there is no way. */
static struct code_object *find_client(struct code_object *object, struct frame *frame)
{
	for (int i = 0; i < CALLERS_MAX && object && frames_step_out(object, frame); i++) {
		object = code_map_find(frame->pc);
		if (object && !object->serves)
			return object;
	}
	return NULL;
}

struct dump_spot spots_of_frame(struct frame frame, bool in_kernel)
{
	struct code_object *object = code_map_find(frame.pc), *client;
	uintptr_t pc = frame.pc;

	client = object && object->serves ? find_client(object, &frame) : NULL;
	/* A region's body that ends in a jump to memset leaves the runtime as the only caller. */
	if (client && client->kind == SPOT_OPENMP && !frames_call_is_direct(frame.pc))
		client = NULL;
	if (client && (client->kind != SPOT_CODE || in_kernel || object->is_vdso))
		return spot_in(client, frame.pc);
	return spot_in(object, pc);
}

void spots_add(const struct dump_spot *spot)
{
	struct dump_spot copy = *spot;

	if (table.count >= DUMP_SPOTS_MAX - SPOT_KIND_COUNT)
		copy.place = (struct dump_place){ .object = -1 };
	spot_table_add(&table, &copy);
}

void spots_forget(void)
{
	spot_table_free(&table);
}

void spots_describe(struct totals *totals)
{
	struct dump_process *process = totals->process;

	if (is_blind)
		totals->add_note(
			totals, "functions_unavailable",
			"There is no profile by function: the process may not read its own /proc/self/mem; mount /proc, and run a program that does not change its user.");
	process->spots = ARENA_NEW(totals->arena, struct dump_spot, table.count);
	if (!process->spots)
		return;
	FOR_EACH(spot, table.spots, table.count) {
		struct dump_spot *copy = &process->spots[process->spot_count++];
		const struct dump_object *file;

		*copy = *spot;
		if (spot->place.object < 0)
			continue;
		file = &code_map_by_number(spot->place.object)->file;
		copy->place.object = totals->add_object(totals, file->path, file->build_id);
	}
}
