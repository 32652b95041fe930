/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/support/replace.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "preload/common/support/alloc.h"

static mode_t mode_of_new_file(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/* The temporary file has another extension, so that a reader such as node_exporter ignores it. */
static int open_temporary(struct replacement *replacement, mode_t mode, struct arena *arena)
{
	char *temporary = FORMAT(arena, "%s.XXXXXX", replacement->path);
	int fd = mkstemp(temporary);

	if (fd < 0)
		return -errno;
	fchmod(fd, mode);
	replacement->file = must_have(fdopen(fd, "w"));
	replacement->temporary = temporary;
	return 0;
}

int replace_begin(struct replacement *replacement, const char *path, struct arena *arena)
{
	struct stat status;
	bool exists = lstat(path, &status) == 0;

	*replacement = (struct replacement){ .path = path };
	if (!exists || (S_ISREG(status.st_mode) && access(path, W_OK) == 0)) {
		mode_t mode = exists ? status.st_mode & 0777 : mode_of_new_file();
		int error = open_temporary(replacement, mode, arena);

		/*
		 * We may be allowed to write the file and not its directory. Then write in place.
		 */
		if (error != -EACCES && error != -ENAMETOOLONG)
			return error;
	}
	replacement->file = fopen(path, "we");
	return replacement->file ? 0 : -errno;
}

int replace_finish(struct replacement *replacement)
{
	int error = 0;

	if (fflush(replacement->file) || ferror(replacement->file))
		error = errno ?: EIO;
	if (fclose(replacement->file) && !error)
		error = errno;
	if (replacement->temporary && !error &&
	    rename(replacement->temporary, replacement->path) < 0)
		error = errno;
	if (replacement->temporary && error)
		unlink(replacement->temporary);
	return -error;
}

void replace_abandon(struct replacement *replacement)
{
	fclose(replacement->file);
	if (replacement->temporary)
		unlink(replacement->temporary);
}
