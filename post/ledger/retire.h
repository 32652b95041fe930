/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/ledger/database.h"
#include "preload/common/settings/definitions.h"

/*
 * Removes the jobs that ended longer ago than this, in one transaction, and returns how many there
 * were. The totals keep them, and no ingest brings them back. See also ledger->error.
 */
size_t ledger_retire(struct ledger *ledger, const struct settings *settings, uint64_t age_ns);

/* How many that would be. */
size_t ledger_count_older(struct ledger *ledger, uint64_t age_ns);
