/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/ledger/job_row.h"
#include "post/ledger/query.h"
#include "post/output/table.h"

/* Jobs or steps, one to a row. Each is fetched as it is printed, so a million take no memory. */
struct listing {
	struct ledger *ledger;
	sqlite3_stmt *fetch;
	int64_t *keys;
	size_t count;
	bool steps;
	bool wide; /* more columns for people; programs always get all */
};

void listing_open(struct listing *listing, struct ledger *ledger, const struct query *query,
		  struct arena *arena);
/* For listing_fetch() alone. */
void listing_open_empty(struct listing *listing, struct ledger *ledger, const struct query *query);
void listing_close(struct listing *listing);
#define AUTO_LISTING __attribute__((cleanup(listing_close)))

struct job_row listing_fetch(const struct listing *listing, int64_t key, struct arena *arena);
struct table listing_table(const struct listing *listing);
