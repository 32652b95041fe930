/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/code_map.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>

#include "preload/common/base/build_id.h"
#include "preload/common/base/maps.h"
#include "preload/common/base/text.h"
#include "preload/common/dump/libraries.h"
#include "preload/common/settings/words.h"

/* Enough for the program headers and, as linkers lay things out, the build id. */
#define HEADER_BYTES 1024
/* Generated code makes us look for new libraries only once in so many rounds. */
#define PATIENCE_ROUNDS 25
/* What /proc adds to the path of a file that has been removed or replaced. */
#define DELETED " (deleted)"

struct scan {
	uintptr_t wanted;
	struct mapping file_start; /* the latest mapping of a file's first page */
};

union header {
	Elf64_Ehdr elf;
	uint8_t bytes[HEADER_BYTES];
};

static int memory = -1;
static struct arena arena;
static struct code_object *objects[DUMP_OBJECTS_MAX];
static size_t object_count;
static uint64_t this_round, scanned_round;
static uintptr_t generated_start, generated_end; /* the last such code that we were asked about */

int code_map_start(void)
{
	arena = (struct arena){};
	object_count = 0;
	generated_start = generated_end = 0;
	this_round++;
	memory = open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC);
	return memory < 0 ? -errno : 0;
}

size_t code_map_read(void *buffer, uintptr_t address, size_t size)
{
	ssize_t length = pread(memory, buffer, size, (off_t)address);

	return length < 0 ? 0 : length;
}

void *code_map_alloc(size_t count, size_t size)
{
	return arena_alloc(&arena, count, size);
}

const struct code_object *code_map_by_number(int32_t number)
{
	return objects[number];
}

void code_map_begin_round(void)
{
	this_round++;
}

/* Returns its hash, or 0 if there is no ELF header. */
static uint64_t read_header(union header *header, uintptr_t address)
{
	const Elf64_Ehdr *elf = &header->elf;

	if (code_map_read(header, address, sizeof(*header)) != sizeof(*header) ||
	    memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0)
		return 0;
	return hash_bytes(HASH_START, header, sizeof(*header));
}

static void read_build_id(char id[BUILD_ID_TEXT_BYTES], uintptr_t bias, const Elf64_Phdr *segment)
{
	uint64_t notes[64];
	size_t size = MIN(segment->p_memsz, sizeof(notes));

	build_id_of_notes(segment, notes, code_map_read(notes, bias + segment->p_vaddr, size), id);
}

static void read_segments(struct code_object *object, const Elf64_Ehdr *elf,
			  char id[BUILD_ID_TEXT_BYTES])
{
	Elf64_Phdr segments[32];
	size_t count = code_map_read(segments, object->header + elf->e_phoff,
				     MIN(elf->e_phnum * sizeof(segments[0]), sizeof(segments))) /
		       sizeof(segments[0]);

	FOR_EACH(segment, segments, count)
		if (segment->p_type == PT_LOAD) {
			object->bias = object->header - (segment->p_vaddr - segment->p_offset);
			break;
		}
	FOR_EACH(segment, segments, count) {
		if (segment->p_type == PT_GNU_EH_FRAME)
			object->eh_frame_hdr = object->bias + segment->p_vaddr;
		if (segment->p_type == PT_NOTE && !id[0]) {
			read_build_id(id, object->bias, segment);
			object->header_is_unique =
				id[0] && segment->p_offset + segment->p_filesz <= HEADER_BYTES;
		}
	}
}

static bool describe_file(struct code_object *object, const Elf64_Ehdr *elf, const char *path)
{
	size_t deleted = text_ends_with(path, DELETED) ? strlen(DELETED) : 0;
	const char *name = text_base_name(path);
	char id[BUILD_ID_TEXT_BYTES] = "";

	read_segments(object, elf, id);
	if (!id[0] && !deleted)
		dump_object_stamp(id, path);
	object->file.path = arena_strndup(&arena, path, strlen(path) - deleted);
	object->file.build_id = arena_printf(&arena, "%s", id);
	object->kind = word_patterns_match(MPI_LIBRARIES, name)	     ? PROFILE_ENTRY_MPI
		       : word_patterns_match(OPENMP_LIBRARIES, name) ? PROFILE_ENTRY_OPENMP
								     : PROFILE_ENTRY_CODE;
	object->is_system_library = word_patterns_match(SYSTEM_LIBRARIES, name);
	object->is_program = getauxval(AT_ENTRY) - object->start < object->end - object->start;
	object->is_vdso = text_equal(name, "[vdso]");
	return object->file.path && object->file.build_id;
}

static bool has_path(const struct code_object *object, const char *path)
{
	size_t length = strlen(object->file.path);

	return text_starts_with(path, object->file.path) &&
	       (!path[length] || text_equal(path + length, DELETED));
}

/* A library that is opened again and again is one object, as long as it comes to the same place. */
static struct code_object *find_or_add(const struct mapping *code, uintptr_t header_address)
{
	struct code_object *object;
	union header header;
	uint64_t hash = read_header(&header, header_address);

	FOR_EACH(known, objects, object_count)
		if ((*known)->start == code->start && (*known)->header_hash == hash &&
		    has_path(*known, code->path))
			return *known;
	if (!hash || object_count == DUMP_OBJECTS_MAX)
		return NULL;
	object = ARENA_NEW(&arena, struct code_object, 1);
	if (!object)
		return NULL;
	*object = (struct code_object){ .number = object_count,
					.start = code->start,
					.end = code->end,
					.header = header_address,
					.header_hash = hash,
					.gone = true };
	if (!describe_file(object, &header.elf, code->path))
		return NULL;
	objects[object_count++] = object;
	return object;
}

/* If it has taken another's place since the last round, this round's addresses may be either's. */
static void note_loaded(struct code_object *object)
{
	if (object->gone)
		FOR_EACH(other, objects, object_count)
			if (!(*other)->gone && (*other)->start < object->end &&
			    object->start < (*other)->end) {
				object->first_round = this_round + 1;
				(*other)->gone = true;
			}
	object->gone = false;
	object->seen_round = this_round;
}

static bool take_mapping(const struct mapping *mapping, void *context)
{
	struct code_object *object = NULL;
	struct scan *scan = context;

	/* Small files map their first page more than once, and the first of those is the base. */
	if (mapping->offset == 0 && mapping->path[0] &&
	    (mapping->inode != scan->file_start.inode || !mapping->inode))
		scan->file_start = *mapping;
	if (!mapping->executable)
		return false;
	if (mapping->path[0] && mapping->inode == scan->file_start.inode)
		object = find_or_add(mapping, scan->file_start.start);
	if (object) {
		note_loaded(object);
	} else if (mapping->start <= scan->wanted && scan->wanted < mapping->end) {
		generated_start = mapping->start;
		generated_end = mapping->end;
	}
	return false;
}

static struct code_object *find_seen_since(uintptr_t address, uint64_t round)
{
	FOR_EACH(object, objects, object_count)
		if ((*object)->start <= address && address < (*object)->end && !(*object)->gone &&
		    (*object)->seen_round >= round)
			return *object;
	return NULL;
}

static void scan_if_worthwhile(uintptr_t address)
{
	bool generated = generated_start <= address && address < generated_end;

	if (this_round - scanned_round <= (generated ? PATIENCE_ROUNDS : 0))
		return;
	scanned_round = this_round;
	maps_for_each(take_mapping, &(struct scan){ address });
}

struct code_object *code_map_find(uintptr_t address)
{
	struct code_object *object = find_seen_since(address, 0);
	union header header;

	if (object && object->seen_round != this_round && object->header_is_unique &&
	    read_header(&header, object->header) == object->header_hash)
		object->seen_round = this_round;
	if (!object || object->seen_round != this_round) {
		scan_if_worthwhile(address);
		/* One that has just been unloaded still counts, if nothing took its place. */
		object = find_seen_since(address, this_round - 1);
	}
	return object && object->first_round <= this_round ? object : NULL;
}

struct code_object *code_map_find_caller(uintptr_t address)
{
	if (!find_seen_since(address, 0) && this_round - scanned_round <= PATIENCE_ROUNDS / 5)
		return NULL;
	return code_map_find(address);
}
