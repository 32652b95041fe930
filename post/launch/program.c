/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/launch/program.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

#ifdef __aarch64__
#define OWN_MACHINE EM_AARCH64
#define OWN_32_BIT_MACHINE EM_ARM
#else
#define OWN_MACHINE EM_X86_64
#define OWN_32_BIT_MACHINE EM_386
#endif

/* Far more than any linker writes. It bounds the reading of a damaged file. */
#define DYNAMIC_ENTRIES_MAX 4096

static int check_executable(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return errno == EACCES ? -EACCES : -ENOENT;
	if (S_ISDIR(status.st_mode))
		return -EISDIR;
	return S_ISREG(status.st_mode) && access(path, X_OK) == 0 ? 0 : -EACCES;
}

int program_find(const char *name, const char **path, struct arena *arena)
{
	const char *search = getenv("PATH");
	char *directories = FORMAT(arena, "%s", search ? search : "/bin:/usr/bin");
	int err = -ENOENT;

	*path = name;
	if (strchr(name, '/'))
		return check_executable(name);
	for (const char *directory; (directory = strsep(&directories, ":"));) {
		int found;

		*path = FORMAT(arena, "%s/%s", directory[0] ? directory : ".", name);
		found = check_executable(*path);
		if (found == 0)
			return 0;
		if (found == -EACCES && access(*path, F_OK) == 0)
			err = found;
	}
	return err;
}

static bool read_at(int fd, void *data, size_t size, uint64_t offset)
{
	return pread(fd, data, size, (off_t)offset) == (ssize_t)size;
}

/*
 * Three kinds of file are of type ET_DYN and name no interpreter. A static PIE is marked as an
 * executable, by DF_1_PIE or, with older linkers, by DT_DEBUG. The dynamic loader has an entry
 * point and needs no library; it honours LD_PRELOAD for the program that it is given. Anything else
 * is a shared library.
 */
static enum program_kind kind_by_dynamic_section(int fd, const Elf64_Ehdr *header,
						 const Elf64_Phdr *dynamic)
{
	size_t count = MIN(dynamic->p_filesz / sizeof(Elf64_Dyn), DYNAMIC_ENTRIES_MAX);
	bool needs_libraries = false;

	for (size_t i = 0; i < count; i++) {
		Elf64_Dyn entry;

		if (!read_at(fd, &entry, sizeof(entry), dynamic->p_offset + i * sizeof(entry)))
			return PROGRAM_DAMAGED;
		if (entry.d_tag == DT_NULL)
			break;
		if (entry.d_tag == DT_DEBUG ||
		    (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE)))
			return PROGRAM_STATIC;
		needs_libraries |= entry.d_tag == DT_NEEDED;
	}
	return header->e_entry && !needs_libraries ? PROGRAM_DYNAMIC : PROGRAM_LIBRARY;
}

static enum program_kind kind_by_segments(int fd, const Elf64_Ehdr *header)
{
	Elf64_Phdr segment, dynamic = { 0 };

	for (size_t i = 0; i < header->e_phnum; i++) {
		if (!read_at(fd, &segment, sizeof(segment), header->e_phoff + i * sizeof(segment)))
			return PROGRAM_DAMAGED;
		if (segment.p_type == PT_INTERP)
			return PROGRAM_DYNAMIC;
		if (segment.p_type == PT_DYNAMIC)
			dynamic = segment;
	}
	if (header->e_type == ET_EXEC || dynamic.p_type != PT_DYNAMIC)
		return PROGRAM_STATIC;
	return kind_by_dynamic_section(fd, header, &dynamic);
}

enum program_kind program_kind_of(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	Elf64_Ehdr header;

	if (fd < 0 || !read_at(fd, &header, SELFMAG, 0) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return PROGRAM_NOT_ELF;
	if (!read_at(fd, &header, sizeof(header), 0))
		return PROGRAM_DAMAGED;
	/* The type and the machine are at the same offsets in a 32-bit header. */
	if (header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    (header.e_machine != OWN_MACHINE && header.e_machine != OWN_32_BIT_MACHINE))
		return PROGRAM_FOREIGN;
	if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
		return header.e_type == ET_REL ? PROGRAM_OBJECT_FILE : PROGRAM_DAMAGED;
	if (header.e_ident[EI_CLASS] != ELFCLASS64)
		return PROGRAM_32_BIT;
	return kind_by_segments(fd, &header);
}

uint64_t program_image_end(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	uint64_t end = 0;

	if (program_kind_of(path) != PROGRAM_DYNAMIC || !read_at(fd, &header, sizeof(header), 0))
		return 0;
	for (size_t i = 0; i < header.e_phnum; i++)
		if (read_at(fd, &segment, sizeof(segment), header.e_phoff + i * sizeof(segment)) &&
		    segment.p_type == PT_LOAD)
			end = MAX(end, segment.p_vaddr + segment.p_memsz);
	return end;
}

/* The loader ignores LD_PRELOAD in a program that starts with more rights than its caller. */
static const char *obstacle_in_privileges(const char *path)
{
	struct statvfs mount;
	struct stat status;

	if (stat(path, &status) < 0 || (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID)))
		return NULL;
	if (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
	    ((status.st_mode & S_ISGID) && status.st_gid != getgid()))
		return "is set-user-ID or set-group-ID, so nothing can be preloaded into it; profile a plain copy, made with cp";
	if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
		return "has file capabilities (setcap), so nothing can be preloaded into it; profile a plain copy, made with cp";
	return NULL;
}

const char *program_obstacle(const char *path)
{
	static const char *const obstacles[PROGRAM_KIND_COUNT] = {
		[PROGRAM_STATIC] =
			"is statically linked, so nothing can be preloaded into it; link it without -static to profile it",
		[PROGRAM_32_BIT] =
			"is a 32-bit program, so it cannot be profiled; build it for 64 bits",
		[PROGRAM_FOREIGN] =
			"is built for another architecture, so it cannot be profiled here; build it for this machine",
		[PROGRAM_LIBRARY] =
			"is a shared library, not a program; name the program that loads it",
		[PROGRAM_OBJECT_FILE] =
			"is an object file, not a program; link it, and name the result",
		[PROGRAM_DAMAGED] =
			"is cut short, damaged or not a program; check the path, or build it again",
	};

	return obstacles[program_kind_of(path)] ?: obstacle_in_privileges(path);
}
