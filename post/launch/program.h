/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "preload/common/base/arena.h"

/* What can be told of a program from its file. */

/* The file that execvp() would run. 0, -ENOENT, -EACCES or -EISDIR. */
int program_find(const char *name, const char **path, struct arena *arena);

enum program_kind {
	PROGRAM_NOT_ELF, /* a script, or a file that cannot be read */
	PROGRAM_DYNAMIC, /* or the dynamic loader itself */
	PROGRAM_STATIC,
	PROGRAM_32_BIT,
	PROGRAM_FOREIGN, /* for another architecture */
	PROGRAM_LIBRARY,
	PROGRAM_OBJECT_FILE,
	PROGRAM_DAMAGED, /* or another type of ELF file, such as a core dump */
	PROGRAM_KIND_COUNT,
};

enum program_kind program_kind_of(const char *path);

/* Whether such a file cannot run here, whatever its permissions. */
static inline bool program_cannot_start(enum program_kind kind)
{
	return kind == PROGRAM_FOREIGN || kind == PROGRAM_LIBRARY || kind == PROGRAM_OBJECT_FILE ||
	       kind == PROGRAM_DAMAGED;
}

/* Where a program's code and static data end, by the addresses in its file. 0 for other files. */
uint64_t program_image_end(const char *path);

/* Why the file cannot be profiled and what to do, to follow its name. NULL if it can. */
const char *program_obstacle(const char *path);
