/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct mapping {
	uintptr_t start;
	uintptr_t end;
	bool executable;
	uint64_t offset;
	uint64_t inode;
	const char *path; /* empty, or a name such as "[vdso]", if no file is mapped */
};

/* Visits this process's mappings in rising order, until that returns true. 0 or -errno. */
int maps_for_each(bool (*visit)(const struct mapping *mapping, void *context), void *context);

/*
 * The absolute path of the file that is mapped at an address. Unlike dladdr(), this takes no lock
 * of the loader's and stays right after a change of directory. 0 or -errno.
 */
int maps_find_file(uintptr_t address, char path[PATH_MAX]);
