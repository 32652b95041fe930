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

static bool names_a_loader(int fd, const Elf64_Ehdr *header)
{
	for (unsigned int i = 0; i < header->e_phnum; i++) {
		off_t offset = (off_t)(header->e_phoff + i * sizeof(Elf64_Phdr));
		Elf64_Phdr segment;

		/* A file that is cut short is for exec to complain about. */
		if (pread(fd, &segment, sizeof(segment), offset) != sizeof(segment) ||
		    segment.p_type == PT_INTERP)
			return true;
	}
	return false;
}

static const char *obstacle_in_contents(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	Elf64_Ehdr header;

	if (fd < 0 || read(fd, &header, sizeof(header)) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return NULL;
	if (header.e_ident[EI_CLASS] != ELFCLASS64)
		return "is a 32-bit program, so it cannot be profiled; build it for 64 bits";
	/* The loader itself names none, and honours LD_PRELOAD for the program that it is given. */
	if (!names_a_loader(fd, &header) && !text_starts_with(text_base_name(path), "ld-linux"))
		return "is statically linked, so nothing can be preloaded into it; link it without -static to profile it";
	return NULL;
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
	const char *obstacle = obstacle_in_contents(path);

	return obstacle ? obstacle : obstacle_in_privileges(path);
}
