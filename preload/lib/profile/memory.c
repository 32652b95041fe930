/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int memory = -1;

int memory_open(void)
{
	memory = open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC);
	return memory < 0 ? -errno : 0;
}

size_t memory_read(void *buffer, uintptr_t address, size_t size)
{
	ssize_t length = pread(memory, buffer, size, (off_t)address);

	return length < 0 ? 0 : length;
}
