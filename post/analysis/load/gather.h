/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/load/load.h"
#include "post/dumps/catalogue.h"

/*
 * Reads and analyses the native or the simulated run of the catalogue's job, its hosts side by
 * side. The model still needs job_finish(). -ENODATA if there is no such run.
 */
int gather_run(const struct catalogue *catalogue, bool simulated,
	       const struct load_options *options, struct model **result, struct failure *failure);
