/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/calibrate/kernels.h"
#include "post/model/model.h"

/* Runs a kernel as a job, with the library in it, and merges its dump as a report would. */

struct known_job {
	const struct kernel_set *kernels;
	bool is_stream;
	int index; /* enum stream, or else enum peak */
	const unsigned int *cpus;
	size_t cpu_count;
	uint64_t memory_bytes;
	unsigned int milliseconds;
};

/* Gives the job's model, and the bytes or FLOPs that it did. NULL, or what went wrong. */
const char *known_job_run(const struct known_job *job, struct model **model, double *work,
			  struct arena *arena);
