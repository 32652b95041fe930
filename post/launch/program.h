/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/arena.h"

/* What can be told of a program from its file. */

/* The file that execvp() would run. 0, -ENOENT, -EACCES or -EISDIR. */
int program_find(const char *name, const char **path, struct arena *arena);

/* Why the loader will not preload anything into it, and what to do; NULL if it will. */
const char *program_obstacle(const char *path);
