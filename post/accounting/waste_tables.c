/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/accounting/waste_tables.h"

#include "post/accounting/groups_table.h"
#include "preload/common/support/alloc.h"

#define HOUR 3600

static void add_hours(struct row *row, const char *key, const char *heading, double seconds)
{
	row_number(row, key, NULL, UNIT_SECONDS, seconds);
	row_number(row, NULL, heading, UNIT_RATIO, seconds / HOUR);
}

void waste_cells_add(struct row *row, const struct waste *waste, bool for_people_too)
{
	size_t first = row->count;

	add_hours(row, "wasted_core_seconds", "Wasted", waste->wasted_core_seconds);
	add_hours(row, "idle_core_seconds", "Idle", waste->idle_core_seconds);
	add_hours(row, "waiting_core_seconds", "Waiting", waste->waiting_core_seconds);
	add_hours(row, "unused_memory_byte_seconds", NULL, waste->unused_memory_byte_seconds);
	row_number(row, NULL, "Unused GB h", UNIT_RATIO,
		   waste->unused_memory_byte_seconds / 1e9 / HOUR);
	add_hours(row, "memory_bound_core_seconds", "Mem-bound", waste->memory_bound_core_seconds);
	for (size_t i = first; i < row->count && !for_people_too; i++)
		row->cells[i].heading = NULL;
}

void finding_cells_add(struct row *row, const struct job_row *job, const char *heading)
{
	row_text(row, "finding", heading, job->finding);
	row_number(row, "finding_gain", NULL, UNIT_SHARE, job->finding_gain);
	row_text(row, "finding_place", NULL, job->finding_place);
	row_text(row, "finding_advice", NULL, job->finding_advice);
}

static void fill_job(struct row *row, const void *key)
{
	const struct listing *jobs = row->context;
	struct job_row job = listing_fetch(jobs, *(const int64_t *)key, &row->arena);

	row_text(row, "job", "Job", job_row_display_id(&job, &row->arena));
	row_text(row, "id", NULL, job.id);
	row_text(row, "cluster", NULL, job.cluster);
	row_text(row, "user", "User", job.user);
	row_text(row, "account", jobs->wide ? "Account" : NULL, job.account);
	row_text(row, "partition", jobs->wide ? "Partition" : NULL, job.partition);
	row_text(row, "program", "Program", job.program);
	row_flag(row, "seen", NULL, job_row_is_seen(&job));
	row_number(row, "allocated_cpus", jobs->wide ? "CPUs" : NULL, UNIT_COUNT,
		   job.granted.allocated_cpus);
	add_hours(row, "allocated_core_seconds", "Alloc h", job.granted.allocated_core_seconds);
	waste_cells_add(row, &job.waste, true);
	row_text(row, "spared", "Spared", job.waste.spared);
	finding_cells_add(row, &job, "Finding");
}

struct table waste_table_of_jobs(const struct listing *jobs)
{
	return TABLE_OF(jobs->keys, jobs->count, fill_job, jobs);
}

static void fill_sum(struct row *row, const void *item)
{
	const struct waste_sums *table = row->context;
	const struct group *group = item;
	const double *sums = group->sums;
	struct job_row worst = listing_fetch(table->jobs, group->worst_job, &row->arena);

	group_labels_add(row, table->groups, group);
	row_number(row, "jobs", "Jobs", UNIT_COUNT, (double)group->jobs);
	group_coverage_add(row, group);
	row_number(row, NULL, "Alloc h", UNIT_RATIO, sums[SUM_ALLOCATED] / HOUR);
	row_number(row, NULL, table->groups->wide ? "Seen" : NULL, UNIT_SHARE,
		   group_coverage(group, SUM_SEEN));
	row_number(row, "judged_share", "Judged", UNIT_SHARE, group_coverage(group, SUM_JUDGED));
	waste_cells_add(row,
			&(struct waste){ sums[SUM_WASTED], sums[SUM_IDLE], sums[SUM_WAITING],
					 sums[SUM_MEMORY_BOUND], sums[SUM_UNUSED_MEMORY] },
			true);
	row_text(row, "worst_job", "Worst", job_row_display_id(&worst, &row->arena));
	finding_cells_add(row, &worst, "Its finding");
}

struct table waste_table_of_sums(const struct waste_sums *sums)
{
	return TABLE_OF(sums->groups->items, sums->groups->count, fill_sum, sums);
}

const char *waste_summary(const struct group *total, struct arena *arena)
{
	const double *sums = total->sums;
	struct quantity jobs = quantity_of((double)total->jobs, "job");

	if (!(sums[SUM_ALLOCATED] > 0))
		return FORMAT(
			arena,
			"Slurm's records of these %s are not in the ledger, so idle cores and unused memory are not known. 'dramtally acct ingest --slurm' adds them.",
			jobs.text);
	return FORMAT(
		arena,
		"Slurm allocated %s core hours to %s. Of those hours, %s were of jobs that left dumps, and %s could be judged.%s",
		quantity(sums[SUM_ALLOCATED] / HOUR, UNIT_RATIO).text, jobs.text,
		quantity(group_coverage(total, SUM_SEEN), UNIT_SHARE).text,
		quantity(group_coverage(total, SUM_JUDGED), UNIT_SHARE).text,
		isnan(sums[SUM_WASTED])
			? ""
			: FORMAT(arena, " The waste comes to %s core hours.",
				 quantity(sums[SUM_WASTED] / HOUR, UNIT_RATIO).text));
}
