/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/accounting/listing.h"

#include "post/accounting/waste_tables.h"
#include "post/ledger/waste.h"
#include "post/util/dates.h"
#include "preload/common/support/alloc.h"

void listing_open_empty(struct listing *listing, struct ledger *ledger, const struct query *query)
{
	*listing = (struct listing){ .ledger = ledger, .steps = query->steps };
	listing->fetch =
		ledger_prepare(ledger, "SELECT * FROM %s WHERE key = ?", query_table(query));
}

void listing_open(struct listing *listing, struct ledger *ledger, const struct query *query,
		  struct arena *arena)
{
	listing_open_empty(listing, ledger, query);
	listing->keys = query_keys(ledger, query, &listing->count, arena);
}

void listing_close(struct listing *listing)
{
	sqlite3_finalize(listing->fetch);
}

/* No lock is held between rows, so a reader who stops at a pager holds up no ingest. */
struct job_row listing_fetch(const struct listing *listing, int64_t key, struct arena *arena)
{
	return job_row_fetch(listing->ledger, listing->fetch, key,
			     listing->steps ? COLUMNS_OF_STEPS : COLUMNS_OF_JOBS, arena);
}

static const char *if_wide(const struct row *row, const char *heading)
{
	const struct listing *listing = row->context;

	return listing->wide ? heading : NULL;
}

static void add_time(struct row *row, const char *key, const char *heading, double seconds)
{
	row_text(row, key, NULL,
		 FORMAT(&row->arena, "%s", date_format(seconds, "%Y-%m-%dT%H:%M:%S%z").text));
	row_text(row, NULL, heading,
		 FORMAT(&row->arena, "%s", date_format(seconds, "%Y-%m-%d %H:%M").text));
}

static void add_identity(struct row *row, const struct job_row *job)
{
	const struct listing *listing = row->context;

	row_text(row, NULL, listing->steps ? "Step" : "Job", job_row_display_id(job, &row->arena));
	row_text(row, "id", if_wide(row, "Raw id"), job->id);
	if (listing->steps)
		row_text(row, "step", NULL, job->step);
	row_text(row, "array_job", NULL, job->array_job);
	row_text(row, "array_task", NULL, job->array_task);
	row_number(row, "restarts", NULL, UNIT_COUNT, job->restarts);
	row_text(row, "cluster", NULL, job->cluster);
	row_text(row, "scheduler", NULL, job->scheduler);
	row_text(row, "user", "User", job->user);
	row_number(row, "uid", NULL, UNIT_INDEX, job->uid);
	row_text(row, "account", if_wide(row, "Account"), job->account);
	row_text(row, "partition", if_wide(row, "Partition"), job->partition);
	row_text(row, "name", if_wide(row, "Name"), job->name);
	row_text(row, "program", "Program", job->program);
	row_text(row, "processor", NULL, job->processor);
	row_text(row, "state", "State", job->state);
	row_text(row, NULL, "In Slurm", job->granted.slurm_state);
}

static void add_size(struct row *row, const struct job_row *job)
{
	add_time(row, "start", if_wide(row, "Start"), job->begin_time);
	add_time(row, "end", NULL, job->end_time);
	row_number(row, "elapsed_seconds", "Time", UNIT_SECONDS, job->elapsed_seconds);
	row_number(row, "core_seconds", NULL, UNIT_SECONDS, job->core_seconds);
	row_number(row, NULL, if_wide(row, "Core h"), UNIT_RATIO, job->core_seconds / 3600);
	row_number(row, NULL, "Alloc h", UNIT_RATIO, job->granted.allocated_core_seconds / 3600);
	row_number(row, "nodes", if_wide(row, "Nodes"), UNIT_COUNT, job->nodes);
	row_number(row, "ranks", if_wide(row, "Ranks"), UNIT_COUNT, job->ranks);
	row_number(row, "threads", NULL, UNIT_COUNT, job->threads);
	row_number(row, "steps", NULL, UNIT_COUNT, job->steps);
}

/*
 * The text has separate columns for measured and estimated traffic, so that each column compares
 * like with like.
 */
static void add_traffic(struct row *row, const struct figure *bytes)
{
	const struct figure none = {};
	bool estimated = bytes->quality == QUALITY_ESTIMATED;

	row_figure(row, "dram_bytes", NULL, UNIT_BYTES, bytes);
	row_figure(row, NULL, "Traffic", UNIT_BYTES, estimated ? &none : bytes);
	row_figure(row, NULL, "Estimated", UNIT_BYTES, estimated ? bytes : &none);
}

static void add_allocation(struct row *row, const struct job_row *job)
{
	const struct granted *granted = &job->granted;

	row_flag(row, "seen", NULL, job_row_is_seen(job));
	row_text(row, "slurm_state", NULL, granted->slurm_state);
	row_number(row, "exit_code", if_wide(row, "Exit"), UNIT_INDEX, granted->exit_code);
	row_number(row, "exit_signal", NULL, UNIT_INDEX, granted->exit_signal);
	row_text(row, "node_list", NULL, granted->node_list);
	row_number(row, "components", NULL, UNIT_COUNT, granted->components);
	row_number(row, "allocated_seconds", NULL, UNIT_SECONDS, granted->allocated_seconds);
	row_number(row, "time_limit_seconds", NULL, UNIT_SECONDS, granted->time_limit_seconds);
	row_number(row, "allocated_core_seconds", NULL, UNIT_SECONDS,
		   granted->allocated_core_seconds);
	row_number(row, "allocated_cpus", if_wide(row, "CPUs"), UNIT_COUNT,
		   granted->allocated_cpus);
	row_number(row, "allocated_nodes", NULL, UNIT_COUNT, granted->allocated_nodes);
	row_number(row, "allocated_gpus", NULL, UNIT_COUNT, granted->allocated_gpus);
	row_number(row, "allocated_memory_bytes", NULL, UNIT_BYTES,
		   granted->allocated_memory_bytes);
	row_number(row, "used_memory_bytes", NULL, UNIT_BYTES, waste_used_memory_bytes(job));
	row_number(row, "slurm_cpu_seconds", NULL, UNIT_SECONDS, granted->slurm_cpu_seconds);
}

static void fill_job(struct row *row, const void *key)
{
	const struct listing *listing = row->context;
	struct job_row job = listing_fetch(listing, *(const int64_t *)key, &row->arena);
	struct figure bandwidth = job_row_rate(&job.dram_bytes, job.elapsed_seconds);
	struct figure flop_rate = job_row_rate(&job.flops, job.elapsed_seconds);

	add_identity(row, &job);
	add_size(row, &job);
	add_traffic(row, &job.dram_bytes);
	row_figure(row, "dram_read_bytes", NULL, UNIT_BYTES, &job.dram_read_bytes);
	row_figure(row, "dram_write_bytes", NULL, UNIT_BYTES, &job.dram_write_bytes);
	row_figure(row, "dram_bytes_per_second", "Bandwidth", UNIT_BYTES_PER_SECOND, &bandwidth);
	row_figure(row, "peak_dram_bytes_per_second", NULL, UNIT_BYTES_PER_SECOND,
		   &job.peak_dram_bytes_per_second);
	row_figure(row, "flops", NULL, UNIT_FLOPS, &job.flops);
	row_figure(row, "flops_per_second", if_wide(row, "FLOP rate"), UNIT_FLOPS_PER_SECOND,
		   &flop_rate);
	row_figure(row, "arithmetic_intensity", "FLOP/B", UNIT_RATIO, &job.arithmetic_intensity);
	row_figure(row, "cpu_seconds", NULL, UNIT_SECONDS, &job.cpu_seconds);
	row_figure(row, "energy_joules", NULL, UNIT_JOULES, &job.energy_joules);
	row_figure(row, "parallel_efficiency", NULL, UNIT_SHARE, &job.parallel_efficiency);
	row_text(row, "verdict", if_wide(row, "Bound by"), job.verdict);
	if (listing->steps)
		return;
	add_allocation(row, &job);
	waste_cells_add(row, &job.waste, false);
	row_text(row, "spared", NULL, job.waste.spared);
	finding_cells_add(row, &job, if_wide(row, "Finding"));
}

struct table listing_table(const struct listing *listing)
{
	return TABLE_OF(listing->keys, listing->count, fill_job, listing);
}
