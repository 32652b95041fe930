/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/api/source.h"

/*
 * The files that a run was given, so that two runs can be told to have done the same work.
 *
 * None of the job's calls is touched. We look at its standard input, at what its arguments name,
 * and at what inotify says is opened in its directory. Each such file is read once through a
 * descriptor of our own. One that changes during the run is an output, and is left out. All of this
 * is the sampler's.
 */

struct watched_input {
	const char *path;
	struct dump_input input;
	uint64_t modified_ns;
	bool is_left_out;
};

struct inputs {
	const struct dump_process *process; /* NULL unless they are watched */
	struct arena *arena;
	uint64_t began_wall_ns;
	int inotify;
	int watch;
	bool has_looked;
	bool has_ended;
	struct watched_input files[DUMP_INPUTS_MAX];
	size_t count;
};

void inputs_watch(struct inputs *inputs, const struct dump_process *process, struct arena *arena);

/* The window has closed. */
void inputs_end(struct inputs *inputs);

void inputs_describe(struct inputs *inputs, struct totals *totals);
