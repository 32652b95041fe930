/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/runtime/objects.h"

#include "preload/common/base/build_id.h"
#include "preload/common/base/maps.h"
#include "preload/common/base/text.h"
#include "preload/lib/bind/loader.h"

struct object {
	struct object *next;
	uint64_t identity;
	uintptr_t bias;
	uintptr_t start;
	uintptr_t end;
	struct dump_object names;
	int32_t index; /* in the totals that are being made, or -1 */
};

static void name_object(struct object *object, const char *loaded_as, const char *build_id,
			struct arena *arena)
{
	char path[PATH_MAX], stamp[DUMP_STAMP_SIZE];

	if (loaded_as[0] != '/' && maps_find_file(object->start, path) == 0)
		loaded_as = path;
	if (!build_id[0]) {
		dump_object_stamp(stamp, loaded_as);
		build_id = stamp;
	}
	object->names.path = arena_strndup(arena, loaded_as, PATH_MAX);
	object->names.build_id = arena_strndup(arena, build_id, SIZE_MAX);
}

static int add_object(struct dl_phdr_info *info, size_t size, void *argument)
{
	struct objects *objects = argument;
	struct object found = { .bias = info->dlpi_addr, .start = UINTPTR_MAX, .index = -1 };
	char build_id[BUILD_ID_TEXT_BYTES];
	struct object **link = &objects->first;

	FOR_EACH(segment, info->dlpi_phdr, info->dlpi_phnum) {
		if (segment->p_type != PT_LOAD)
			continue;
		found.start = MIN(found.start, found.bias + segment->p_vaddr);
		found.end = MAX(found.end, found.bias + segment->p_vaddr + segment->p_memsz);
	}
	build_id_of_object(info, build_id);
	found.identity = hash_text(hash_text(found.start, info->dlpi_name), build_id);
	for (; *link; link = &(*link)->next)
		if ((*link)->identity == found.identity)
			return 0;
	if (objects->count == DUMP_OBJECTS_MAX)
		return 1;
	name_object(&found, info->dlpi_name, build_id, &objects->arena);
	*link = arena_copy(&objects->arena, &found, sizeof(found));
	objects->count += *link != NULL;
	return 0;
}

static int count_changes(struct dl_phdr_info *info, size_t size, void *changes)
{
	*(uint64_t *)changes = info->dlpi_adds + info->dlpi_subs;
	return 1;
}

void objects_refresh(struct objects *objects)
{
	uint64_t before = objects->loads_and_unloads;

	loader_for_each(count_changes, &objects->loads_and_unloads);
	if (objects->loads_and_unloads != before)
		loader_for_each(add_object, objects);
}

const char *objects_program_build_id(const struct objects *objects)
{
	return objects->first ? objects->first->names.build_id : "";
}

void objects_begin_totals(struct objects *objects)
{
	objects_refresh(objects);
	for (struct object *object = objects->first; object; object = object->next)
		object->index = -1;
}

int32_t objects_add(struct totals *totals, const char *path, const char *build_id)
{
	struct dump_process *process = totals->process;
	size_t count = process->object_count;
	struct dump_object object = { path, build_id }, *list;

	if (!path || !build_id || count == DUMP_OBJECTS_MAX)
		return -1;
	FOR_EACH(known, process->objects, count)
		if (dump_object_equal(known, &object))
			return (int32_t)(known - process->objects);
	list = arena_make_room(totals->arena, process->objects, count, sizeof(*list));
	if (!list)
		return -1;
	list[count] = object;
	process->objects = list;
	return (int32_t)process->object_count++;
}

struct dump_code_address objects_locate(struct objects *objects, struct totals *totals,
					uintptr_t address)
{
	const struct dump_code_address nowhere = { -1, address };
	struct object *holder = NULL;

	for (struct object *object = objects->first; object; object = object->next) {
		if (address < object->start || address >= object->end)
			continue;
		/* Two libraries have had this address in turn, and no name beats a wrong one. */
		if (holder)
			return nowhere;
		holder = object;
	}
	if (holder && holder->index < 0)
		holder->index = objects_add(totals, holder->names.path, holder->names.build_id);
	if (!holder || holder->index < 0)
		return nowhere;
	return (struct dump_code_address){ holder->index, address - holder->bias };
}
