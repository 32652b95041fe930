/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/job/job.h"
#include "post/dumps/catalogue.h"

struct load_options {
	const char *step;     /* only this step; NULL for all */
	bool follow_no_links; /* pass over a dump that is a symbolic link */
	bool native_only;     /* pass over simulated dumps: -ENODATA if there are no others */
	bool totals_only;   /* no regions and functions, so that no file but the dumps is opened */
	bool show_progress; /* of long work, if stderr is a terminal */
	double before; /* of the jobs with this number, the last that began before then; 0: the last
			*/
	unsigned int threads; /* 0: choose by the CPUs and the size of the dumps */
};

/*
 * Reads and analyses the native or the simulated run of the catalogue's job, its hosts side by
 * side. The model still needs job_finish(). -ENODATA if there is no such run.
 */
int gather_run(const struct catalogue *catalogue, bool simulated,
	       const struct load_options *options, struct model **result, struct failure *failure);
