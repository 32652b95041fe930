/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/ledger/query.h"

/* ClusterCockpit's job archive, of version 3 (docs/admin/feeds.md). */

enum archive_outcome {
	ARCHIVE_WRITTEN,
	ARCHIVE_THERE,
	ARCHIVE_NOT_ENDED,
	ARCHIVE_NO_DUMPS,
	ARCHIVE_NOT_COUNTED,
	ARCHIVE_NO_NUMBER,
	ARCHIVE_OUTCOME_COUNT,
};

struct archive_counts {
	size_t of[ARCHIVE_OUTCOME_COUNT];
};

/*
 * Adds the query's jobs to the archive in this directory, which is made if need be. 0, or -errno if
 * it cannot be written; see also ledger->error.
 */
int archive_write(const char *root, struct ledger *ledger, const struct query *query,
		  struct archive_counts *counts, struct failure *failure);
