/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/sources/profile_map.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>

#include "preload/base/text.h"
#include "preload/settings/words.h"
#include "preload/sources/profile_memory.h"

/* Enough for the program headers and, as linkers lay things out, the build id. */
#define HEADER_BYTES 1024
/* Generated code makes us look for new libraries only once in so many rounds. */
#define PATIENCE_ROUNDS 25

static const char mpi_libraries[] =
	"libmpi.* libmpi_* libmpi-* libmpich* libmpifort* libmpicxx* libopen-pal* libopen-rte* "
	"mca_* libmca_* libpmi.* libpmi2.* libpmix* libucp.* libucs.* libucm.* "
	"libuct* libucc* libfabric* lib*-fi.so libpsm2.* libpsm_* libibverbs.* librdmacm.* "
	"libmlx4* libmlx5* libefa.* libhcoll.* libcxi.* libxpmem.*";
static const char openmp_libraries[] =
	"libgomp.* libgomp-* libomp.* libomp-* libomp5.* libiomp5.* libnvomp.* libcraymp.*";
static const char serving_libraries[] =
	"[vdso] libc.* libc-2.* libpthread* librt.* librt-2.* ld-linux* ld-2.* libevent* "
	"libstdc++.* libc++.* libgfortran.* libdramtally.so";

struct mapping {
	uintptr_t start;
	uintptr_t end;
	uint64_t offset;
	uint64_t inode;
	bool executable;
	char *path;
};

union header {
	Elf64_Ehdr elf;
	uint8_t bytes[HEADER_BYTES];
};

static struct arena arena;
static struct code_object *objects[DUMP_OBJECTS_MAX];
static size_t object_count;
static uint64_t this_round = 1, scanned_round;
static uintptr_t generated_start, generated_end; /* the last such code that we were asked about */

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

	if (memory_read(header, address, sizeof(*header)) != sizeof(*header) ||
	    memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0)
		return 0;
	return hash_bytes(HASH_START, header, sizeof(*header));
}

static void find_build_id(char *id, size_t id_size, uintptr_t notes, const Elf64_Phdr *segment)
{
	uint8_t bytes[512];
	size_t size = memory_read(bytes, notes, MIN(segment->p_memsz, sizeof(bytes)));
	size_t alignment = segment->p_align == 8 ? 8 : 4, content;
	Elf64_Nhdr note;

	for (size_t at = 0; at + sizeof(note) <= size;
	     at = roundup(content + note.n_descsz, alignment)) {
		memcpy(&note, bytes + at, sizeof(note));
		content = roundup(at + sizeof(note) + note.n_namesz, alignment);
		if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != 4 ||
		    content + note.n_descsz > size || 2 * (size_t)note.n_descsz >= id_size ||
		    memcmp(bytes + at + sizeof(note), "GNU", 4) != 0)
			continue;
		for (size_t i = 0; i < note.n_descsz; i++)
			text_format(id + 2 * i, 3, "%02x", bytes[content + i]);
	}
}

static void read_segments(struct code_object *object, const Elf64_Ehdr *elf, char *id, size_t size)
{
	Elf64_Phdr segments[32];
	size_t count = memory_read(segments, object->header + elf->e_phoff,
				   MIN(elf->e_phnum * sizeof(segments[0]), sizeof(segments))) /
		       sizeof(segments[0]);

	FOR_EACH(segment, segments, count)
		if (segment->p_type == PT_LOAD) {
			object->bias = object->header - (segment->p_vaddr - segment->p_offset);
			break;
		}
	FOR_EACH(segment, segments, count) {
		if (segment->p_type == PT_GNU_EH_FRAME)
			object->frame_index = object->bias + segment->p_vaddr;
		if (segment->p_type == PT_NOTE)
			find_build_id(id, size, object->bias + segment->p_vaddr, segment);
	}
}

static bool describe_file(struct code_object *object, const Elf64_Ehdr *elf, char *path)
{
	static const char deleted[] = " (deleted)";
	const char *name = text_base_name(path);
	char id[2 * DUMP_STAMP_SIZE] = "";

	read_segments(object, elf, id, sizeof(id));
	if (text_ends_with(path, deleted))
		path[strlen(path) - strlen(deleted)] = '\0';
	else if (!id[0])
		dump_object_stamp(id, path);
	object->file.path = arena_printf(&arena, "%s", path);
	object->file.build_id = arena_printf(&arena, "%s", id);
	object->kind = word_patterns_match(mpi_libraries, name)	     ? SPOT_MPI
		       : word_patterns_match(openmp_libraries, name) ? SPOT_OPENMP
								     : SPOT_CODE;
	object->serves = word_patterns_match(serving_libraries, name);
	object->is_vdso = text_equal(name, "[vdso]");
	return object->file.path && object->file.build_id;
}

/* A library that is opened again and again is one object, as long as it comes to the same place. */
static struct code_object *find_or_add(const struct mapping *code, uintptr_t header_address)
{
	struct code_object *object;
	union header header;
	uint64_t hash = read_header(&header, header_address);

	FOR_EACH(known, objects, object_count)
		if ((*known)->start == code->start && (*known)->header_hash == hash &&
		    text_starts_with(code->path, (*known)->file.path))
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

/* "7f1c2a000000-7f1c2a026000 r-xp 00001000 fe:01 1837   /usr/lib/libm.so.6" */
static struct mapping parse_mapping(char *line)
{
	struct mapping mapping = {};

	mapping.start = strtoull(line, &line, 16);
	mapping.end = strtoull(line + 1, &line, 16);
	mapping.executable = line[3] == 'x';
	mapping.offset = strtoull(line + 5, &line, 16);
	line += 1 + strcspn(line + 1, " ");
	mapping.inode = strtoull(line, &line, 10);
	mapping.path = line + strspn(line, " ");
	return mapping;
}

static void take_mapping(char *line, struct mapping *file_start, uintptr_t wanted)
{
	struct mapping mapping = parse_mapping(line);
	struct code_object *object = NULL;

	/* Small files map their first page more than once, and the first of those is the base. */
	if (mapping.offset == 0 && mapping.path[0] &&
	    (mapping.inode != file_start->inode || !mapping.inode))
		*file_start = mapping;
	if (!mapping.executable)
		return;
	if (mapping.path[0] && mapping.inode == file_start->inode)
		object = find_or_add(&mapping, file_start->start);
	if (object) {
		note_loaded(object);
	} else if (mapping.start <= wanted && wanted < mapping.end) {
		generated_start = mapping.start;
		generated_end = mapping.end;
	}
}

static void scan(uintptr_t wanted)
{
	static char text[2 * PATH_MAX];
	AUTO_CLOSE int fd = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
	struct mapping file_start = {};
	size_t held = 0;
	ssize_t length;

	scanned_round = this_round;
	while ((length = read(fd, text + held, sizeof(text) - held)) > 0) {
		char *line = text, *end, *limit = text + held + length;

		for (; (end = memchr(line, '\n', limit - line)); line = end + 1) {
			*end = '\0';
			take_mapping(line, &file_start, wanted);
		}
		held = limit - line;
		memmove(text, line, held);
	}
}

static struct code_object *find_seen_since(uintptr_t address, uint64_t round)
{
	FOR_EACH(object, objects, object_count)
		if ((*object)->start <= address && address < (*object)->end && !(*object)->gone &&
		    (*object)->seen_round >= round)
			return *object;
	return NULL;
}

static bool is_worth_a_scan(uintptr_t address)
{
	bool generated = generated_start <= address && address < generated_end;

	return this_round - scanned_round > (generated ? PATIENCE_ROUNDS : 0);
}

struct code_object *code_map_find(uintptr_t address)
{
	struct code_object *object = find_seen_since(address, 0);
	union header header;

	if (object && object->seen_round != this_round &&
	    read_header(&header, object->header) == object->header_hash)
		object->seen_round = this_round;
	if (!object || object->seen_round != this_round) {
		if (is_worth_a_scan(address))
			scan(address);
		/* One that has just been unloaded still counts, if nothing took its place. */
		object = find_seen_since(address, this_round - 1);
	}
	return object && object->first_round <= this_round ? object : NULL;
}
