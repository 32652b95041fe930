/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/ledger/totals.h"

/* Long work on the ledger, in transactions so short that a killed run keeps most of it. */
struct batch {
	struct ledger *ledger;
	uint64_t began_ns; /* of the open transaction */
	struct totals_change totals;
};

/* Takes the ledger's write lock, waiting for whoever has it. */
void batch_begin(struct batch *batch, struct ledger *ledger);
/* Commits now and then. Call it between jobs. */
void batch_checkpoint(struct batch *batch);
void batch_end(struct batch *batch);
