/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/sources/source.h"

/* The program and every library that has been seen in the process, loaded still or not. */
struct objects {
	struct arena arena;
	struct object *first;
	size_t count;
	uint64_t loads_and_unloads;
};

/* Looks for libraries that have come since the last call. */
void objects_refresh(struct objects *objects);

const char *objects_program_build_id(const struct objects *objects);

/* Starts an empty list of objects in the totals, for objects_locate() to add to. */
void objects_begin_totals(struct objects *objects, struct totals *totals);
struct dump_place objects_locate(struct objects *objects, struct totals *totals, uintptr_t address);
