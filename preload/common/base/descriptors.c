/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdalign.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "preload/common/base/macro.h"

/* From Linux 5.9; older headers lack both. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef CLOSE_RANGE_UNSHARE
#define CLOSE_RANGE_UNSHARE (1U << 1)
#endif

static void close_listed(int directory, int first)
{
	alignas(struct dirent64) char entries[2048];
	long size;

	while ((size = syscall(SYS_getdents64, directory, entries, sizeof(entries))) > 0) {
		for (long at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)(entries + at);
			int fd = 0;

			for (const char *digit = entry->d_name; *digit >= '0'; digit++)
				fd = 10 * fd + *digit - '0';
			if (entry->d_name[0] != '.' && fd >= first && fd != directory)
				syscall(SYS_close, fd);
			at += entry->d_reclen;
		}
	}
}

void descriptors_close_from(int first)
{
	struct rlimit limit = { 1024, 1024 };
	int directory;

	if (syscall(SYS_close_range, first, ~0U, 0) == 0)
		return;
	/* Also makes room for the directory, should the table be full. */
	syscall(SYS_close, first);
	directory =
		(int)syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/fd", O_RDONLY | O_DIRECTORY);
	if (directory >= 0) {
		close_listed(directory, first);
		syscall(SYS_close, directory);
		return;
	}
	syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
	for (rlim_t fd = (rlim_t)first; fd < limit.rlim_cur; fd++)
		syscall(SYS_close, fd);
}

int descriptors_make_private(void)
{
	if (syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE) < 0) {
		if (syscall(SYS_unshare, CLONE_FILES) < 0)
			return -errno;
		/* With the copies left open, the application's pipes would never end. */
		descriptors_close_from(0);
	}
	/* Or a stray message would land in a dump. */
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
	return 0;
}

int descriptors_duplicate(int fd)
{
	if (fd < 0)
		return fd;
	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? -errno : fd;
}
