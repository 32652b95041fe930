/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/accounting/listing.h"
#include "post/ledger/groups.h"

/* What "dramtally acct waste" prints. */

struct table waste_table_of_jobs(const struct listing *jobs);

struct waste_sums {
	const struct groups *groups;
	const struct listing *jobs; /* from which each group's worst job is fetched */
};

struct table waste_table_of_sums(const struct waste_sums *sums);

/* A few sentences on all of these jobs: how much was allocated, seen, judged and wasted. */
const char *waste_summary(const struct group *total, struct arena *arena);

/* Cells that the list of jobs has too. */
void waste_cells_add(struct row *row, const struct waste *waste, bool for_people_too);
void finding_cells_add(struct row *row, const struct job_row *job, const char *heading);
