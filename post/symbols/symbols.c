/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/symbols/symbols.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "post/symbols/binary.h"
#include "preload/common/base/text.h"
#include "preload/common/dump/builds.h"
#include "preload/common/support/alloc.h"

struct known_object {
	struct dump_object object;
	struct binary *binary; /* NULL if it is of no use */
};

struct symbols {
	struct arena *arena;
	const char *const *kept_builds;
	struct known_object *objects;
	size_t object_count;
	const char **warnings;
	size_t warning_count;
};

struct symbols *symbols_open(const char *const *kept_builds, struct arena *arena)
{
	struct symbols *symbols = NEW(arena, struct symbols, 1);

	symbols->arena = arena;
	symbols->kept_builds = kept_builds;
	return symbols;
}

void symbols_close(struct symbols *symbols)
{
	FOR_EACH(known, symbols->objects, symbols->object_count)
		if (known->binary)
			binary_close(known->binary);
	symbols->object_count = 0;
}

static const char *printable(struct symbols *symbols, const char *text)
{
	char *copy = FORMAT(symbols->arena, "%s", text);

	text_make_printable(copy);
	return copy;
}

static off_t file_size(const char *path)
{
	struct stat file;

	return stat(path, &file) == 0 ? file.st_size : 0;
}

static struct binary *open_kept(const struct symbols *symbols, const struct dump_object *object,
				off_t larger_than)
{
	struct binary *binary = NULL;
	const char *why;

	if (!build_id_is_a_name(object->build_id))
		return NULL;
	for (const char *const *directory = symbols->kept_builds; *directory && !binary;
	     directory++) {
		struct dump_object kept = { FORMAT(symbols->arena, "%s/%s", *directory,
						   object->build_id),
					    object->build_id };

		if (file_size(kept.path) > larger_than)
			binary = binary_open(&kept, symbols->arena, &why);
	}
	return binary;
}

struct binary *symbols_binary(struct symbols *symbols, const struct dump_object *object)
{
	struct arena *arena = symbols->arena;
	struct known_object *added;
	const char *why;

	FOR_EACH(known, symbols->objects, symbols->object_count)
		if (dump_object_equal(&known->object, object))
			return known->binary;
	added = APPEND(arena, symbols->objects, symbols->object_count);
	added->object.path = FORMAT(arena, "%s", object->path);
	added->object.build_id = FORMAT(arena, "%s", object->build_id);
	/* A mapping from the kernel, such as [vdso], has no file to read. */
	if (object->path[0] == '[')
		return NULL;
	/* A file stripped after the run keeps its build id, but is smaller than our copy. */
	added->binary = open_kept(symbols, object, file_size(object->path));
	if (added->binary)
		return added->binary;
	added->binary = binary_open(object, arena, &why) ?: open_kept(symbols, object, 0);
	/* An upgrade replaces our own libraries, which is nothing for a user to mend. */
	if (!added->binary && !text_starts_with(text_base_name(object->path), "libdramtally"))
		*APPEND(arena, symbols->warnings, symbols->warning_count) = printable(
			symbols, FORMAT(arena, "Code in %s has no names: %s.", object->path, why));
	return added->binary;
}

static const char *by_offset(struct symbols *symbols, const char *object, uint64_t address)
{
	return FORMAT(symbols->arena, "%s+0x%" PRIx64, object, address);
}

static struct code_name make_name(struct symbols *symbols, const struct dump_object *object,
				  uint64_t address, struct source_line found)
{
	struct code_name name = { "[unknown code]", "", "", 0, found.function != NULL };

	if (!object)
		return name;
	name.object = printable(symbols, text_base_name(object->path));
	name.function = found.function ? printable(symbols, found.function)
				       : by_offset(symbols, name.object, address);
	if (found.path) {
		name.file = printable(symbols, text_base_name(found.path));
		name.line = found.line;
	}
	return name;
}

struct code_name symbols_function(struct symbols *symbols, const struct dump_object *object,
				  uint64_t address)
{
	struct binary *binary = object ? symbols_binary(symbols, object) : NULL;
	struct source_line found = { binary ? binary_function(binary, address) : NULL };

	return make_name(symbols, object, address, found);
}

struct code_name symbols_region(struct symbols *symbols, const struct dump_object *object,
				uint64_t address)
{
	struct binary *binary = object ? symbols_binary(symbols, object) : NULL;

	return make_name(symbols, object, address,
			 binary ? binary_source_line(binary, address) : (struct source_line){});
}

const char *symbols_region_label(struct symbols *symbols, const struct dump_object *object,
				 uint64_t address)
{
	struct code_name name = symbols_region(symbols, object, address);

	if (name.line)
		return FORMAT(symbols->arena, "%s (%s:%u)", name.function, name.file, name.line);
	if (name.named)
		return FORMAT(symbols->arena, "%s (%s)", name.function,
			      by_offset(symbols, name.object, address));
	return name.function;
}

size_t symbols_warnings(const struct symbols *symbols, const char *const **warnings)
{
	*warnings = symbols->warnings;
	return symbols->warning_count;
}
