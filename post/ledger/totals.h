/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/ledger/job_row.h"
#include "post/util/map.h"

/*
 * Running totals for each cluster and partition, kept apart from the jobs' rows so that they
 * outlive them. A total's "amount" follows every correction of a row. Its "counter" is the most
 * that the amount has been, and so never falls.
 */

struct total_kind {
	const char *name; /* in the table; with "dramtally_" and "_total", for Prometheus */
	const char *help;
	double (*amount)(const struct job_row *job); /* NAN if the job has none */
};

#define TOTAL_KIND_COUNT 14
extern const struct total_kind total_kinds[TOTAL_KIND_COUNT];

/* The changes that have not been written yet. A zeroed struct has none. */
struct totals_change {
	struct map partitions;
	struct arena arena;
};

/* The sign is 1 for a row that comes, and -1 for one that it replaces. */
void totals_add(struct totals_change *change, const struct job_row *job, int sign);
void totals_write(struct totals_change *change, struct ledger *ledger);
