/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/query.h"

#include "post/dumps/locate.h"
#include "post/slurm/host_list.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

const char *const sort_names[SORT_COUNT + 1] = {
	[SORT_START] = "start",
	[SORT_JOB] = "job",
	[SORT_USER] = "user",
	[SORT_ACCOUNT] = "account",
	[SORT_PARTITION] = "partition",
	[SORT_PROGRAM] = "program",
	[SORT_ELAPSED] = "elapsed",
	[SORT_JOBS] = "jobs",
	[SORT_CORE_HOURS] = "core-hours",
	[SORT_BYTES] = "bytes",
	[SORT_BANDWIDTH] = "bandwidth",
	[SORT_FLOPS] = "flops",
	[SORT_INTENSITY] = "intensity",
	[SORT_ALLOCATED] = "allocated",
	[SORT_WASTE] = "waste",
	[SORT_IDLE] = "idle",
	[SORT_WAITING] = "waiting",
	[SORT_MEMORY_BOUND] = "memory-bound",
	[SORT_UNUSED_MEMORY] = "unused-memory",
};

static const char *const sort_expressions[SORT_COUNT] = {
	[SORT_START] = "begin_time",
	[SORT_JOB] = "CAST(id AS INTEGER)",
	[SORT_USER] = "user",
	[SORT_ACCOUNT] = "account",
	[SORT_PARTITION] = "partition",
	[SORT_PROGRAM] = "program",
	[SORT_ELAPSED] = "-elapsed_seconds",
	[SORT_JOBS] = "begin_time",
	[SORT_CORE_HOURS] = "-core_seconds",
	[SORT_BYTES] = "-dram_bytes",
	[SORT_BANDWIDTH] = "-dram_bytes / elapsed_seconds",
	[SORT_FLOPS] = "-flops",
	[SORT_INTENSITY] = "-arithmetic_intensity",
	[SORT_ALLOCATED] = "-allocated_core_seconds",
	[SORT_WASTE] = "-wasted_core_seconds",
	[SORT_IDLE] = "-idle_core_seconds",
	[SORT_WAITING] = "-waiting_core_seconds",
	[SORT_MEMORY_BOUND] = "-memory_bound_core_seconds",
	[SORT_UNUSED_MEMORY] = "-unused_memory_byte_seconds",
};

/* Slurm writes an array's tasks as it does hosts: 80_[1-3,7]. */
static void add_jobs(struct query *query, const char *item, struct arena *arena)
{
	struct typed_list *wanted = &query->filters[FILTER_JOB];
	const char **jobs = &item;
	size_t count = strchr(item, '[') ? host_list_expand(item, &jobs, arena) : 0;

	FOR_EACH(job, jobs, MAX(count, 1))
		*APPEND(arena, wanted->items, wanted->count) = job_without_component(*job, arena);
	query->steps |= strchr(item, '.') != NULL;
}

void query_add_filter(struct query *query, enum filter filter, const char *list,
		      struct arena *arena)
{
	bool may_have_blanks = filter == FILTER_NAME || filter == FILTER_PROGRAM;
	struct typed_list jobs = {};

	typed_list_add(filter == FILTER_JOB ? &jobs : &query->filters[filter], list,
		       may_have_blanks ? "" : " \t|", arena);
	FOR_EACH(item, jobs.items, jobs.count)
		add_jobs(query, *item, arena);
}

const char *query_table(const struct query *query)
{
	return query->steps ? "steps" : "jobs";
}

/* Matches JOB, ARRAY, ARRAY_TASK or JOB.STEP, with a condition that can use the indexes. */
static void match_job(sqlite3_str *sql, const char *item)
{
	int length = (int)strcspn(item, "."), array_length = (int)strcspn(item, "_.");

	sqlite3_str_appendf(sql, "(id = %.*Q OR array_job = %.*Q", length, item, array_length,
			    item);
	if (array_length < length)
		sqlite3_str_appendf(sql, " AND array_task = %.*Q", length - array_length - 1,
				    item + array_length + 1);
	sqlite3_str_appendall(sql, ")");
	if (item[length])
		sqlite3_str_appendf(sql, " AND step = %Q", item + length + 1);
}

static void match_item(sqlite3_str *sql, enum filter filter, bool of_steps, const char *item)
{
	static const char *const tests[FILTER_COUNT] = {
		[FILTER_USER] = "%Q IN (user, CAST(uid AS TEXT))",
		[FILTER_ACCOUNT] = "account = %Q COLLATE NOCASE",
		[FILTER_PARTITION] = "partition = %Q",
		[FILTER_PROGRAM] = "program GLOB %Q",
		[FILTER_NAME] = "name GLOB %Q",
		[FILTER_CLUSTER] = "cluster = %Q COLLATE NOCASE",
		[FILTER_STATE] =
			"%Q IN (slurm_state, CASE WHEN slurm_state != 'COMPLETED' THEN 'incomplete' ELSE state END)",
	};

	if (filter == FILTER_JOB)
		match_job(sql, item);
	else if (filter == FILTER_STATE && of_steps)
		sqlite3_str_appendf(sql, "state = %Q", item);
	else
		sqlite3_str_appendf(sql, tests[filter], item);
}

/* As a balanced tree, since SQLite limits an expression's depth and a script's list can be long. */
static void match_any(sqlite3_str *sql, enum filter filter, bool of_steps, const char **items,
		      size_t count)
{
	sqlite3_str_appendall(sql, "(");
	if (count == 1) {
		match_item(sql, filter, of_steps, items[0]);
	} else {
		match_any(sql, filter, of_steps, items, count / 2);
		sqlite3_str_appendall(sql, " OR ");
		match_any(sql, filter, of_steps, items + count / 2, count - count / 2);
	}
	sqlite3_str_appendall(sql, ")");
}

const char *query_condition(const struct query *query, struct arena *arena)
{
	sqlite3_str *sql = sqlite3_str_new(NULL);
	const char *condition;

	sqlite3_str_appendall(sql, "1");
	for (enum filter filter = 0; filter < FILTER_COUNT; filter++) {
		if (!query->filters[filter].count)
			continue;
		sqlite3_str_appendall(sql, " AND ");
		match_any(sql, filter, query->steps, query->filters[filter].items,
			  query->filters[filter].count);
	}
	if (query->has_start)
		sqlite3_str_appendf(sql, " AND end_time >= %lld", (long long)query->start);
	if (query->has_end)
		sqlite3_str_appendf(sql, " AND begin_time <= %lld", (long long)query->end);
	if (query->placeable_only)
		sqlite3_str_appendall(sql,
				      " AND min(arithmetic_intensity, flops, core_seconds) > 0");
	condition = FORMAT(arena, "%s", (char *)must_have(sqlite3_str_value(sql)));
	sqlite3_free(sqlite3_str_finish(sql));
	return condition;
}

int64_t *query_keys(struct ledger *ledger, const struct query *query, size_t *count,
		    struct arena *arena)
{
	const char *order = sort_expressions[query->sort];
	AUTO_STATEMENT sqlite3_stmt *row = ledger_prepare(
		ledger,
		"SELECT key FROM %s WHERE %s ORDER BY (%s) IS NULL, %s %s, begin_time, key LIMIT %lld",
		query_table(query), query_condition(query, arena), order, order,
		query->reverse ? "DESC" : "ASC",
		query->limit ? (long long)MIN(query->limit, INT64_MAX) : -1);
	int64_t *keys = NULL;

	*count = 0;
	while (ledger_step(ledger, row))
		*APPEND(arena, keys, *count) = sqlite3_column_int64(row, 0);
	return keys;
}
