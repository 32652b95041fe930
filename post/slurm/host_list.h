/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stddef.h>

#include "preload/common/base/arena.h"

#define HOST_LIST_MAX 200000

/*
 * The names in a list as Slurm writes it, such as "gpu1,r[1-2]n[08-11,20]". Returns how many there
 * are; 0 if the list is malformed or has too many.
 */
size_t host_list_expand(const char *list, const char ***names, struct arena *arena);

/* Without its domain, which a node may have in its own name and lack in Slurm's. */
const char *host_short_name(const char *name, struct arena *arena);
