/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/util/spans.h"
#include "preload/common/dump/process.h"

/*
 * A scheduler's job numbers come round again, and the later job then writes into the directory, and
 * even the files, of the earlier. Nothing in a job's environment tells the two apart for certain,
 * so this goes by when their processes ran, and by what cannot change within one job.
 */

struct sighting {
	struct span time; /* in seconds since the epoch */
	uint32_t restarts;
	uint64_t step, name, account; /* hashes */
};

struct sightings {
	struct sighting *items;
	size_t count;
};

void sightings_add(struct sightings *sightings, const struct dump_process *process,
		   struct arena *arena);

/* The time of each job that has been sighted, in order. It sorts the sightings. */
struct spans sightings_divide(struct sightings *sightings, struct arena *arena);

/* When the process began, as a sighting has it. */
static inline double sighting_time(const struct dump_process *process)
{
	return (double)process->begin_wall_ns / 1e9;
}
