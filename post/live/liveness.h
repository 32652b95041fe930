/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/dumps/reader.h"
#include "post/util/map.h"

/*
 * Tells whether a dump's processes still run. One that is killed writes no last word, but each
 * writes at every interval of its timeline. So it counts as gone once it has missed a write, or at
 * once if it ran on this very machine.
 */
struct liveness {
	double now;
	double slack_seconds; /* how late a write may be */
	const char *host;
	uint64_t boot;
	struct map inner_pids; /* that processes have in containers; filled when first needed */
	bool has_inner_pids;
	struct reader reader;
	struct arena arena, scratch;
};

/* For the dumps below this directory. */
void liveness_begin(struct liveness *liveness, const char *root);
void liveness_end(struct liveness *liveness);

bool liveness_of_dump(struct liveness *liveness, const struct dump_file *file);
