/* SPDX-License-Identifier: BSD-3-Clause */
/* Whatever a file of sacct's holds, it can be joined, and joining it again adds no job. */
#include "post/ledger/join.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns how many jobs it added. */
static size_t join_text(struct ledger *ledger, const uint8_t *data, size_t size)
{
	const struct settings settings = { .default_memory_bytes = 1 << 30 };
	AUTO_FCLOSE FILE *file = fmemopen((void *)data, size, "r");
	struct join_counts counts = {};
	struct failure failure;
	struct join join;

	join_begin(&join, ledger, &settings, &counts);
	sacct_read(&join.reader, file, "input", &failure);
	join_end(&join);
	return counts.unseen;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* Making the tables would take most of the time. */
	static struct ledger ledger;

	if (!size)
		return 0;
	if (!ledger.db)
		ledger_open(&ledger, LEDGER_IN_MEMORY, LEDGER_CREATE);
	ledger_execute(&ledger, "DELETE FROM jobs; DELETE FROM allocations; DELETE FROM totals");
	join_text(&ledger, data, size);
	if (join_text(&ledger, data, size) || ledger.error)
		abort();
	return 0;
}
