/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/load/load.h"
#include "post/dumps/runs.h"

/* The models of several runs, for the commands that hold runs against each other. */

struct loaded_runs {
	struct model **models;
	size_t count;
};

/* Loads the run, and appends its model. Returns that; or NULL, once it has said what is wrong. */
struct model *loaded_runs_add(struct loaded_runs *loaded, const struct stored_run *run,
			      bool totals_only, struct arena *arena);

void loaded_runs_free(struct loaded_runs *loaded);
#define AUTO_LOADED_RUNS __attribute__((cleanup(loaded_runs_free)))
