/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/load.h"
#include "post/merge/reader.h"

/* Reads one run's dumps host by host, on several threads, and has them analysed. */

struct run {
	const struct label *labels; /* of dumps of any jobs, by host and then path */
	size_t label_count;
	const char *job;
	const char *step; /* NULL for all */
	bool simulated;
};

/* A model that is still to be paired and finished. -ENODATA if the dumps have no such run. */
int gather_run(const struct run *run, const struct load_options *options, struct model **model,
	       struct failure *failure);
