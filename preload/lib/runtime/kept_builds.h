/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/os/origin.h"

/*
 * Keeps the user's own binaries, as preload/common/dump/builds.h describes. The sampler adds to the
 * list, and the writer thread works it off. An entry does not change once it is counted.
 */

#define KEPT_BUILDS_MAX 64

struct kept_builds {
	struct dump_object objects[KEPT_BUILDS_MAX];
	_Atomic size_t count;
	/* The writer's: */
	size_t done;
	uint64_t copied_bytes;
};

void kept_builds_add(struct kept_builds *builds, const struct dump_process *process,
		     struct arena *arena);

/* A failure costs only the names after a rebuild, and the report then says so. */
void kept_builds_store(struct kept_builds *builds, const struct origin *origin);
