/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/join.h"

#include "post/util/users.h"
#include "preload/common/base/text.h"

/* The numbers of the table "allocations" that follow its key, in its order. */
#define NUMBER(member) offsetof(struct allocation, member)
static const size_t numbers[] = {
	NUMBER(submit_time),
	NUMBER(end_time),
	NUMBER(seconds),
	NUMBER(suspended_seconds),
	NUMBER(time_limit_seconds),
	NUMBER(cpus),
	NUMBER(nodes),
	NUMBER(gpus),
	NUMBER(memory_bytes),
	NUMBER(cpu_seconds),
	NUMBER(used_memory_bytes),
	NUMBER(exit_code),
	NUMBER(exit_signal),
};

enum column {
	COLUMN_JOB,
	COLUMN_COMPONENT,
	COLUMN_START,
	COLUMN_RESIZE,
	COLUMN_FIRST_NUMBER,
	COLUMN_STATE = COLUMN_FIRST_NUMBER + ARRAY_SIZE(numbers),
	COLUMN_NODE_LIST,
};

static bool is_resized(const struct allocation *allocation)
{
	return text_equal(allocation->state, "RESIZING");
}

/* When it ended, or how far it has come. */
static double last_instant(const struct allocation *allocation)
{
	if (!isnan(allocation->end_time))
		return allocation->end_time;
	return allocation->start_time + fmax(allocation->seconds, 0) +
	       allocation->suspended_seconds;
}

static int64_t find_job(struct join *join, const struct allocation *allocation)
{
	sqlite3_stmt *row = join->find_job;
	int64_t key;

	ledger_bind_text(row, 1, allocation->job);
	sqlite3_bind_double(row, 2, allocation->uid);
	ledger_bind_text(row, 3, allocation->user);
	ledger_bind_text(row, 4, allocation->cluster);
	sqlite3_bind_double(
		row, 5, fmin(allocation->submit_time, allocation->start_time) - JOIN_SLACK_SECONDS);
	sqlite3_bind_double(row, 6, last_instant(allocation) + JOIN_SLACK_SECONDS);
	key = ledger_step(join->store.batch.ledger, row) ? sqlite3_column_int64(row, 0) : 0;
	sqlite3_reset(row);
	return key;
}

/* Returns whether the record is news. */
static bool keep(struct join *join, int64_t key, const struct allocation *allocation)
{
	struct ledger *ledger = join->store.batch.ledger;
	sqlite3_stmt *row = join->keep;
	int index = 1 + COLUMN_FIRST_NUMBER;

	sqlite3_bind_int64(row, 1 + COLUMN_JOB, key);
	sqlite3_bind_double(row, 1 + COLUMN_COMPONENT, allocation->component);
	sqlite3_bind_double(row, 1 + COLUMN_START, allocation->start_time);
	sqlite3_bind_double(row, 1 + COLUMN_RESIZE,
			    is_resized(allocation) ? last_instant(allocation) : 0);
	FOR_EACH(offset, numbers, ARRAY_SIZE(numbers))
		sqlite3_bind_double(row, index++,
				    *(const double *)((const char *)allocation + *offset));
	ledger_bind_text(row, 1 + COLUMN_STATE, allocation->state);
	ledger_bind_text(row, 1 + COLUMN_NODE_LIST, allocation->node_list);
	ledger_step(ledger, row);
	return sqlite3_changes(ledger->db) > 0;
}

static struct allocation read_allocation(sqlite3_stmt *row, struct arena *arena)
{
	struct allocation allocation = {
		.component = ledger_column_number(row, COLUMN_COMPONENT),
		.start_time = ledger_column_number(row, COLUMN_START),
		.state = ledger_column_text(row, COLUMN_STATE, arena) ?: "",
		.node_list = ledger_column_text(row, COLUMN_NODE_LIST, arena),
	};
	int index = COLUMN_FIRST_NUMBER;

	FOR_EACH(offset, numbers, ARRAY_SIZE(numbers))
		*(double *)((char *)&allocation + *offset) = ledger_column_number(row, index++);
	return allocation;
}

/* Adds the last run of one of the job's parts, and the most memory that any of its runs used. */
static void add_component(struct granted *sum, const struct allocation *last,
			  double used_memory_bytes)
{
	bool is_first = isnan(sum->components);

	/* The job has failed if any part has. */
	if (is_first || text_equal(sum->slurm_state, "COMPLETED")) {
		sum->slurm_state = last->state;
		sum->exit_code = last->exit_code;
		sum->exit_signal = last->exit_signal;
	}
	if (is_first || isnan(last->end_time) || last->end_time > sum->release_time)
		sum->release_time = last->end_time;
	/* These two are followed by another record. */
	if (is_resized(last) || text_equal(last->state, "REQUEUED"))
		sum->release_time = NAN;
	add_known(&sum->components, 1);
	add_known(&sum->allocated_cpus, last->cpus);
	add_known(&sum->allocated_nodes, last->nodes);
	add_known(&sum->allocated_gpus, last->gpus);
	add_known(&sum->allocated_memory_bytes, last->memory_bytes);
	add_known(&sum->slurm_memory_bytes, used_memory_bytes);
	sum->time_limit_seconds = fmax(sum->time_limit_seconds, last->time_limit_seconds);
}

static void add_nodes(struct granted *sum, const char *list, struct arena *arena)
{
	if (list && sum->node_list && !text_equal(sum->node_list, list))
		sum->node_list = FORMAT(arena, "%s,%s", sum->node_list, list);
	else if (list)
		sum->node_list = list;
}

/* The records come by component, and then in order of time. */
static void sum_up(struct job_row *row, const struct allocation *records, size_t count,
		   struct arena *arena)
{
	struct granted sum = job_row_blank().granted;
	double begin = INFINITY, end = 0, seconds = 0, used_memory_bytes = NAN, runs = 0;

	FOR_EACH(record, records, count) {
		bool follows = record > records && record[-1].component == record->component;
		bool goes_on = follows && is_resized(&record[-1]);
		/* The record after a resize begins where the first did, and so has its time too. */
		double own = fmax(record->seconds -
					  (goes_on && record[-1].start_time == record->start_time
						   ? record[-1].seconds
						   : 0),
				  0);

		seconds = own + (follows ? seconds : 0);
		runs = !goes_on + (follows ? runs : 0);
		used_memory_bytes =
			fmax(record->used_memory_bytes, follows ? used_memory_bytes : NAN);
		begin = fmin(begin, record->start_time);
		end = fmax(end, last_instant(record));
		sum.submit_time = fmin(sum.submit_time, record->submit_time);
		sum.allocated_seconds = fmax(sum.allocated_seconds, seconds);
		add_known(&sum.allocated_core_seconds, own * record->cpus);
		add_known(&sum.slurm_cpu_seconds, record->cpu_seconds);
		add_nodes(&sum, record->node_list, arena);
		row->restarts = fmax(row->restarts, runs - 1);
		if (record + 1 == records + count || record[1].component != record->component)
			add_component(&sum, record, used_memory_bytes);
	}
	row->granted = sum;
	if (job_row_is_seen(row) || !count)
		return;
	row->state = state_name(text_equal(sum.slurm_state, "COMPLETED"));
	row->begin_time = begin;
	row->end_time = end;
	row->elapsed_seconds = sum.allocated_seconds;
	row->nodes = sum.allocated_nodes;
}

/* Users write their own dumps, so where both speak, Slurm is believed. */
static void take_identity(struct job_row *row, const struct allocation *allocation)
{
	row->cluster = allocation->cluster ?: row->cluster;
	row->array_job = allocation->array_job ?: row->array_job;
	row->array_task = allocation->array_task ?: row->array_task;
	if (allocation->component > 0 && row->granted.components > 1)
		return;
	row->account = allocation->account ?: row->account;
	row->partition = allocation->partition ?: row->partition;
}

void join_carry_over(struct job_row *row, const struct job_row *old)
{
	if (!job_row_is_joined(old))
		return;
	row->granted = old->granted;
	row->restarts = fmax(row->restarts, old->restarts);
	take_identity(row,
		      &(struct allocation){ old->cluster, .array_job = old->array_job,
					    .array_task = old->array_task, .account = old->account,
					    .partition = old->partition });
}

static void add_unseen_job(struct join *join, const struct allocation *allocation)
{
	struct job_row row = job_row_blank();

	row.unseen = 1;
	row.scheduler = "slurm";
	row.id = allocation->job;
	row.uid = allocation->uid;
	row.user = allocation->user ?: user_name((uid_t)fmin(allocation->uid, UINT32_MAX));
	take_identity(&row, allocation);
	sum_up(&row, allocation, 1, &join->arena);
	keep(join, job_store_put(&join->store, 0, NULL, &row), allocation);
	join->counts->unseen++;
}

static void update_job(struct join *join, int64_t key, const struct allocation *allocation)
{
	struct job_row old = job_store_fetch(&join->store, key, &join->arena), row = old;
	struct allocation *records = NULL;
	size_t count = 0;

	sqlite3_bind_int64(join->list, 1, key);
	while (ledger_step(join->store.batch.ledger, join->list))
		*APPEND(&join->arena, records, count) = read_allocation(join->list, &join->arena);
	sum_up(&row, records, count, &join->arena);
	take_identity(&row, allocation);
	job_store_put(&join->store, key, &old, &row);
}

static bool deserves_a_row(const struct join *join, const struct allocation *allocation)
{
	return isnan(allocation->end_time) ||
	       (allocation->end_time >= join->store.retired_before &&
		allocation->seconds >= (double)join->store.settings->shortest_job_ns / 1e9);
}

static void visit(struct sacct_reader *reader, const struct allocation *allocation)
{
	struct join *join = reader->context;
	int64_t key = find_job(join, allocation);

	join->counts->records++;
	join->counts->of_others += allocation->uid != geteuid();
	if (!key && deserves_a_row(join, allocation))
		add_unseen_job(join, allocation);
	else if (key && keep(join, key, allocation))
		update_job(join, key, allocation);
	arena_reset(&join->arena);
	batch_checkpoint(&join->store.batch);
	reader->stop = join->store.batch.ledger->error;
}

void join_begin(struct join *join, struct ledger *ledger, const struct settings *settings,
		struct join_counts *counts)
{
	*join = (struct join){ { visit, join }, counts };
	/* A requeue submits the job again as its last run ends, so a job's records leave no gap. */
	join->find_job = ledger_prepare(
		ledger,
		"SELECT key FROM jobs WHERE id = ?1 AND (uid = ?2 OR user = ?3)"
		" AND scheduler = 'slurm' AND ifnull(cluster = ?4 COLLATE NOCASE, 1)"
		" AND max(end_time, ifnull(release_time, 0)) >= ?5"
		" AND min(begin_time, ifnull(submit_time, begin_time)) - (restarts > 0) * %d <= ?6"
		" ORDER BY slurm_state IS NULL, begin_time DESC",
		JOIN_REQUEUE_SECONDS);
	/*
	 * An older file must not take back a job's end, nor one without steps what they used. A
	 * record that says nothing new is not written.
	 */
	join->keep = ledger_prepare(
		ledger,
		"INSERT INTO allocations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
		" ON CONFLICT (job, component, start_time, resize_time) DO UPDATE SET"
		" end_time = ?6, seconds = ?7, suspended_seconds = ?8,"
		" time_limit_seconds = ifnull(?9, time_limit_seconds), cpus = ?10, nodes = ifnull(?11, nodes),"
		" gpus = ifnull(?12, gpus), memory_bytes = ifnull(?13, memory_bytes),"
		" cpu_seconds = ifnull(?14, cpu_seconds), used_memory_bytes = ifnull(?15, used_memory_bytes),"
		" exit_code = ifnull(?16, exit_code), exit_signal = ifnull(?17, exit_signal), state = ?18,"
		" node_list = ifnull(?19, node_list)"
		" WHERE (?6 NOT NULL OR end_time IS NULL) AND NOT (end_time IS ?6 AND seconds IS ?7"
		" AND state IS ?18 AND memory_bytes IS ?13 AND cpu_seconds IS ?14 AND used_memory_bytes IS ?15)");
	join->list = ledger_prepare(
		ledger, "SELECT * FROM allocations WHERE job = ?"
			" ORDER BY component, start_time, resize_time = 0, resize_time");
	job_store_open(&join->store, ledger, settings);
}

void join_end(struct join *join)
{
	job_store_close(&join->store);
	sqlite3_finalize(join->find_job);
	sqlite3_finalize(join->keep);
	sqlite3_finalize(join->list);
	arena_free(&join->arena);
}
