/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Preloaded behind the library, this stands in for a file system that is in trouble: with TROUBLE
 * set to "hangs-at-once", "hangs-later" or "over-quota", for the paths that hold "dramtally-out".
 */

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool trouble_is(const char *name)
{
	const char *trouble = getenv("TROUBLE");

	return trouble && strcmp(trouble, name) == 0;
}

static void hang(void)
{
	for (;;)
		pause();
}

int mkdir(const char *path, mode_t mode)
{
	if (strstr(path, "dramtally-out") && trouble_is("hangs-at-once"))
		hang();
	return mkdirat(AT_FDCWD, path, mode);
}

ssize_t write(int fd, const void *data, size_t size)
{
	static int writes;
	char link[64], path[4096] = "";

	snprintf(link, sizeof(link), "/proc/thread-self/fd/%d", fd);
	if (readlink(link, path, sizeof(path) - 1) < 0 || !strstr(path, "dramtally-out"))
		return syscall(SYS_write, fd, data, size);
	if (trouble_is("hangs-later") && ++writes > 2)
		hang();
	if (!trouble_is("over-quota"))
		return syscall(SYS_write, fd, data, size);
	errno = EDQUOT;
	return -1;
}
