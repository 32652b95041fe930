/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/api/source.h"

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

/* New totals are being gathered, whose list of objects is empty. */
void objects_begin_totals(struct objects *objects);
int32_t objects_add(struct totals *totals, const char *path, const char *build_id);
struct dump_code_address objects_locate(struct objects *objects, struct totals *totals,
					uintptr_t address);
