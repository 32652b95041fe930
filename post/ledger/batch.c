/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/batch.h"

#include "preload/common/base/clock.h"

#define TRANSACTION_NS (NS_PER_SECOND / 2)

void batch_begin(struct batch *batch, struct ledger *ledger)
{
	ledger_execute(ledger, "BEGIN IMMEDIATE");
	*batch = (struct batch){ ledger, clock_now() };
}

void batch_checkpoint(struct batch *batch)
{
	if (clock_now() - batch->began_ns < TRANSACTION_NS)
		return;
	batch_end(batch);
	batch_begin(batch, batch->ledger);
}

void batch_end(struct batch *batch)
{
	totals_write(&batch->totals, batch->ledger);
	ledger_commit(batch->ledger);
}
