/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>

#include "post/ledger/database.h"

struct prune_request {
	const char *root;
	uint64_t age_ns; /* since a job's last write */
	bool dry_run;	 /* only print the jobs' directories */
};

struct prune_counts {
	size_t jobs;
	uint64_t bytes;
	size_t not_ingested; /* old enough, and kept */
	size_t failed;	     /* each has had a message */
};

/*
 * Removes the dumps of old jobs that are in the ledger as they stand, and the directories that this
 * empties. Adds to the counts. 0, or -errno if the root cannot be read; see also ledger->error.
 */
int ledger_prune(struct ledger *ledger, const struct prune_request *request,
		 struct prune_counts *counts);
