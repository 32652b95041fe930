/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/live/running_output.h"

#include <time.h>

#include "post/output/exposition.h"

/* Users write their dumps, so even the number of hosts needs a bound. */
#define EXPOSED_SOCKETS_MAX 10000
#define EXPOSED_JOBS_MAX 20

static void fill_row(struct row *row, const void *item)
{
	enum running_level level = *(const enum running_level *)row->context;
	const struct running_row *job = item;

	if (level != RUNNING_JOB)
		row_text(row, "host", "Node", job->host);
	if (level == RUNNING_ON_SOCKET)
		row_number(row, "socket", "Socket", UNIT_INDEX, job->socket);
	row_text(row, "job", "Job", job->job);
	row_text(row, "id", NULL, job->id);
	row_text(row, "cluster", NULL, job->cluster);
	row_text(row, "user", "User", job->user);
	row_text(row, "partition", NULL, job->partition);
	row_text(row, "program", "Program", job->program);
	if (level == RUNNING_JOB)
		row_number(row, "nodes", "Nodes", UNIT_COUNT, job->nodes);
	row_number(row, "cores", "Cores", UNIT_COUNT, job->cores);
	row_number(row, "elapsed_seconds", "Time", UNIT_SECONDS, job->seconds)->optional =
		level == RUNNING_ON_SOCKET;
	row_figure(row, "dram_bytes_per_second", "Bandwidth", UNIT_BYTES_PER_SECOND,
		   &job->bytes_per_second);
	if (level == RUNNING_ON_SOCKET)
		row_figure(row, "socket_dram_bytes_per_second", "All jobs", UNIT_BYTES_PER_SECOND,
			   &job->socket_bytes_per_second);
	row_number(row, "socket_roof_share", "Of roof", UNIT_SHARE, job->roof_share);
	row_figure(row, "flops_per_second", level == RUNNING_ON_SOCKET ? NULL : "FLOP rate",
		   UNIT_FLOPS_PER_SECOND, &job->flops_per_second);
	row_number(row, "mpi_share", "In MPI", UNIT_SHARE, job->mpi_share)->optional = true;
}

struct table running_table(const struct running *running, const enum running_level *level)
{
	return TABLE_OF(running->at[*level].items, running->at[*level].count, fill_row, level);
}

/* Two rows with the same labels would spoil the whole file. */
static bool is_new(struct map *seen, uint64_t key, size_t most, struct arena *arena)
{
	return seen->count < most && !map_find(seen, key) && MAP_GET(seen, key, bool, arena);
}

static void expose_sockets(struct exposition *feed, const struct running_rows *rows, bool as_share)
{
	struct map seen = {};

	FOR_EACH(row, rows->items, rows->count) {
		struct quantity socket = quantity_exact(row->socket);

		if (is_new(&seen, hash_text(hash_text(HASH_START, row->host), socket.text),
			   EXPOSED_SOCKETS_MAX, feed->arena))
			EXPOSE(feed,
			       as_share ? row->roof_share
					: figure_value(&row->socket_bytes_per_second),
			       "host", row->host, "socket", socket.text);
	}
}

static int compare_bandwidths(const void *left, const void *right)
{
	const struct running_row *a = left, *b = right;

	return ORDER(fmax(figure_value(&b->bytes_per_second), -1),
		     fmax(figure_value(&a->bytes_per_second), -1));
}

static void expose_jobs(struct exposition *feed, const struct running_rows *jobs)
{
	struct running_row *rows = NEW(feed->arena, struct running_row, jobs->count + 1);
	struct map seen = {};

	for (size_t i = 0; i < jobs->count; i++)
		rows[i] = jobs->items[i];
	SORT(rows, jobs->count, compare_bandwidths);
	FOR_EACH(row, rows, jobs->count)
		if (is_new(&seen, hash_text(hash_text(HASH_START, row->job ?: ""), row->user),
			   EXPOSED_JOBS_MAX, feed->arena))
			EXPOSE(feed, figure_value(&row->bytes_per_second), "jobid", row->job,
			       "user", row->user, "program", row->program, "quality",
			       quality_name(row->bytes_per_second.quality));
}

void running_print_prometheus(FILE *out, const struct running *running, struct arena *arena)
{
	const struct running_rows *jobs = &running->at[RUNNING_JOB],
				  *sockets = &running->at[RUNNING_ON_SOCKET];
	struct exposition feed = { out, arena };
	double cores = 0;

	FOR_EACH(job, jobs->items, jobs->count)
		cores += job->cores;
	exposition_begin_family(&feed, "dramtally_running_timestamp_seconds",
				"When the running jobs were looked at");
	EXPOSE(&feed, (double)time(NULL), NULL);
	exposition_begin_family(&feed, "dramtally_running_jobs", "Jobs that are being recorded");
	EXPOSE(&feed, (double)jobs->count, NULL);
	exposition_begin_family(&feed, "dramtally_running_cores", "Cores that they can keep busy");
	EXPOSE(&feed, cores, NULL);
	exposition_begin_family(&feed, "dramtally_running_socket_dram_bytes_per_second",
				"A socket's whole DRAM traffic");
	expose_sockets(&feed, sockets, false);
	exposition_begin_family(&feed, "dramtally_running_socket_roof_ratio",
				"That traffic over the socket's roof");
	expose_sockets(&feed, sockets, true);
	exposition_begin_family(&feed, "dramtally_running_job_dram_bytes_per_second",
				"DRAM traffic of the jobs that have the most");
	expose_jobs(&feed, jobs);
}
