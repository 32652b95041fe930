/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/totals.h"

#include "preload/common/base/text.h"

struct partition_change {
	const char *cluster, *partition;
	double amounts[TOTAL_KIND_COUNT];
	bool is_known[TOTAL_KIND_COUNT];
};

/* clang-format off */
/* X(name, the amount of a job, help) */
#define TOTAL_KINDS(X) \
	X(jobs, 1, "Jobs in the ledger") \
	X(seen_jobs, job_row_is_seen(job), "Jobs that left dumps") \
	X(core_seconds, job->core_seconds, "Core time of the recorded programs") \
	X(allocated_core_seconds, job->granted.allocated_core_seconds, "Core time that Slurm allocated") \
	X(covered_core_seconds, job->granted.allocated_core_seconds * job_row_is_seen(job), \
	  "Allocated core time of the jobs that left dumps") \
	X(wasted_core_seconds, job->waste.wasted_core_seconds, "Idle and waiting cores, and unused memory as cores") \
	X(idle_core_seconds, job->waste.idle_core_seconds, "Allocated core time in which nothing ran") \
	X(waiting_core_seconds, job->waste.waiting_core_seconds, "Core time spent waiting in MPI and OpenMP") \
	X(memory_bound_core_seconds, job->waste.memory_bound_core_seconds, "Core time of jobs bound by memory") \
	X(unused_memory_byte_seconds, job->waste.unused_memory_byte_seconds, "Memory asked for and not used") \
	X(measured_dram_bytes, job->dram_bytes.quality >= QUALITY_SCALED ? job->dram_bytes.value : NAN, \
	  "DRAM traffic that was measured") \
	X(estimated_dram_bytes, job->dram_bytes.quality < QUALITY_SCALED ? figure_value(&job->dram_bytes) : NAN, \
	  "DRAM traffic that was estimated") \
	X(flops, figure_value(&job->flops), "Floating-point operations") \
	X(energy_joules, figure_value(&job->energy_joules), "Energy of the sockets and their memory")

#define DEFINE_AMOUNT(name, amount, help) \
	static double amount_of_##name(const struct job_row *job) { return amount; }
TOTAL_KINDS(DEFINE_AMOUNT)

#define KIND_ROW(name, amount, help) { #name, help, amount_of_##name },
const struct total_kind total_kinds[TOTAL_KIND_COUNT] = { TOTAL_KINDS(KIND_ROW) };
/* clang-format on */

void totals_add(struct totals_change *change, const struct job_row *job, int sign)
{
	const char *cluster = job->cluster ?: "", *name = job->partition ?: "";
	struct partition_change *partition =
		MAP_GET(&change->partitions, hash_text(hash_text(HASH_START, cluster), name),
			struct partition_change, &change->arena);

	if (!partition->cluster) {
		partition->cluster = FORMAT(&change->arena, "%s", cluster);
		partition->partition = FORMAT(&change->arena, "%s", name);
	}
	for (size_t i = 0; i < TOTAL_KIND_COUNT; i++) {
		double amount = total_kinds[i].amount(job);

		if (!isfinite(amount))
			continue;
		partition->amounts[i] += sign * amount;
		partition->is_known[i] = true;
	}
}

void totals_write(struct totals_change *change, struct ledger *ledger)
{
	AUTO_STATEMENT sqlite3_stmt *add = ledger_prepare(
		ledger, "INSERT INTO totals VALUES (NULL, ?1, ?2, ?3, ?4, max(?4, 0))"
			" ON CONFLICT (cluster, partition, name)"
			" DO UPDATE SET amount = amount + ?4, counter = max(counter, amount + ?4)");

	MAP_FOR_EACH(const struct partition_change, partition, &change->partitions) {
		sqlite3_bind_text(add, 1, partition->cluster, -1, SQLITE_STATIC);
		sqlite3_bind_text(add, 2, partition->partition, -1, SQLITE_STATIC);
		for (size_t i = 0; i < TOTAL_KIND_COUNT; i++) {
			sqlite3_bind_text(add, 3, total_kinds[i].name, -1, SQLITE_STATIC);
			sqlite3_bind_double(add, 4, partition->amounts[i]);
			if (partition->is_known[i])
				ledger_step(ledger, add);
		}
	}
	arena_free(&change->arena);
	*change = (struct totals_change){};
}
