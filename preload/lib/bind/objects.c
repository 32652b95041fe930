/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/bind/objects.h"

#include "preload/common/base/build_id.h"
#include "preload/common/base/maps.h"
#include "preload/common/base/text.h"
#include "preload/lib/os/alloc.h"

USED_AT_STARTUP static struct object *_Atomic objects;
USED_AT_STARTUP static struct object *program;
USED_AT_STARTUP static size_t object_count;

/* The buffer is static, since dlopen() may be called on a small stack. */
static const char *absolute_path(const char *path)
{
	static char absolute[PATH_MAX];
	size_t length;

	if (path[0] == '/' || !getcwd(absolute, sizeof(absolute)))
		return path;
	length = strlen(absolute);
	text_format(absolute + length, sizeof(absolute) - length, "/%s",
		    path + (text_starts_with(path, "./") ? 2 : 0));
	return absolute;
}

/*
 * Whatever was at the image's place has been unloaded. A library that is opened again and again is
 * one object, as long as it comes to the same place.
 */
static bool revive(const struct image *image, const struct dump_object *file)
{
	bool is_known = false;

	for (struct object *object = objects; object; object = object->next) {
		if (object->end <= image->start || object->start >= image->end)
			continue;
		object->holds_its_place =
			object->start == image->start &&
			(object->came_with_program || dump_object_equal(&object->file, file));
		is_known |= object->holds_its_place;
	}
	return is_known;
}

/*
 * A plugin's file is pinned down at once, for the program may change its directory or build the
 * plugin anew. For the others that can wait, as most processes are never recorded.
 */
void objects_add(const struct image *image, bool came_with_program)
{
	char build_id[BUILD_ID_TEXT_BYTES];
	struct dump_object file = { image->info.dlpi_name, build_id };
	struct object *object;

	build_id_of_object(&image->info, build_id);
	if (!came_with_program) {
		file.path = absolute_path(file.path);
		if (!build_id[0])
			dump_object_stamp(build_id, file.path);
		if (revive(image, &file))
			return;
	}
	if (object_count == DUMP_OBJECTS_MAX || !(object = alloc_forever(sizeof(*object))))
		return;
	*object = (struct object){
		objects,
		image->info.dlpi_addr,
		image->start,
		image->end,
		came_with_program,
		true,
		.file = { alloc_text(file.path) ?: "", alloc_text(build_id) ?: "" },
	};
	object->name = text_base_name(object->file.path);
	objects = object;
	object_count++;
	if (!program)
		program = object;
}

struct object *objects_find(uintptr_t address)
{
	for (struct object *object = objects; object; object = object->next)
		if (address >= object->start && address < object->end && object->holds_its_place)
			return object;
	return NULL;
}

struct object *objects_program(void)
{
	return program;
}

const struct dump_object *object_file(struct object *object)
{
	struct dump_object *file = &object->file;
	char text[PATH_MAX];

	if (!object->came_with_program)
		return file;
	if (file->path[0] != '/' && maps_find_file(object->start, text) == 0)
		file->path = alloc_text(text) ?: file->path;
	if (!file->build_id[0]) {
		dump_object_stamp(text, file->path);
		file->build_id = (text[0] ? alloc_text(text) : NULL) ?: "";
	}
	return file;
}
