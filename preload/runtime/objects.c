/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/runtime/objects.h"

#include "preload/base/maps.h"
#include "preload/base/text.h"
#include "preload/runtime/loader.h"

#define BUILD_ID_BYTES_MAX 64

struct object {
	struct object *next;
	uint64_t identity;
	uintptr_t bias;
	uintptr_t start;
	uintptr_t end;
	struct dump_object names;
	int32_t index; /* in the totals that are being made, or -1 */
};

static void format_build_id(char *text, const struct dl_phdr_info *info, const ElfW(Phdr) * segment)
{
	const unsigned char *at = (const unsigned char *)(info->dlpi_addr + segment->p_vaddr);
	const unsigned char *end = at + segment->p_memsz;
	size_t alignment = segment->p_align == 8 ? 8 : 4;

	while (at + sizeof(ElfW(Nhdr)) <= end) {
		const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
		const unsigned char *id = at + roundup(sizeof(*note) + note->n_namesz, alignment);

		at = id + roundup(note->n_descsz, alignment);
		if (at > end || note->n_type != NT_GNU_BUILD_ID ||
		    note->n_namesz != sizeof("GNU") || memcmp(note + 1, "GNU", sizeof("GNU")) != 0)
			continue;
		for (size_t i = 0; i < MIN(note->n_descsz, BUILD_ID_BYTES_MAX); i++)
			snprintf(text + 2 * i, 3, "%02x", id[i]);
	}
}

static void name_object(struct object *object, const char *loaded_as, const char *build_id,
			struct arena *arena)
{
	char path[PATH_MAX];

	if (loaded_as[0] != '/' && maps_find_file(object->start, path) == 0)
		loaded_as = path;
	object->names.path = arena_strndup(arena, loaded_as, PATH_MAX);
	object->names.build_id = arena_strndup(arena, build_id, SIZE_MAX);
}

static int add_object(struct dl_phdr_info *info, size_t size, void *argument)
{
	struct objects *objects = argument;
	struct object found = { .bias = info->dlpi_addr, .start = UINTPTR_MAX, .index = -1 };
	char build_id[2 * BUILD_ID_BYTES_MAX + 1] = "";
	struct object **link = &objects->first;

	FOR_EACH(segment, info->dlpi_phdr, info->dlpi_phnum) {
		if (segment->p_type == PT_NOTE &&
		    loader_object_holds(info, found.bias + segment->p_vaddr))
			format_build_id(build_id, info, segment);
		if (segment->p_type != PT_LOAD)
			continue;
		found.start = MIN(found.start, found.bias + segment->p_vaddr);
		found.end = MAX(found.end, found.bias + segment->p_vaddr + segment->p_memsz);
	}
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

void objects_begin_totals(struct objects *objects, struct totals *totals)
{
	objects_refresh(objects);
	for (struct object *object = objects->first; object; object = object->next)
		object->index = -1;
	totals->process->objects = ARENA_NEW(totals->arena, struct dump_object, objects->count);
	totals->process->object_count = 0;
}

struct dump_place objects_locate(struct objects *objects, struct totals *totals, uintptr_t address)
{
	const struct dump_place nowhere = { -1, address };
	struct dump_process *process = totals->process;
	struct object *holder = NULL;

	for (struct object *object = objects->first; object; object = object->next) {
		if (address < object->start || address >= object->end)
			continue;
		/* Two libraries have had this address in turn, and no name beats a wrong one. */
		if (holder)
			return nowhere;
		holder = object;
	}
	if (!holder || !process->objects)
		return nowhere;
	if (holder->index < 0) {
		holder->index = (int32_t)process->object_count;
		process->objects[process->object_count++] = holder->names;
	}
	return (struct dump_place){ holder->index, address - holder->bias };
}
