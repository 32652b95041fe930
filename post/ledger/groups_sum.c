/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * SQLite's GROUP BY sorts all rows first, which for a million jobs takes seconds. Here it only
 * scans them, and hands each to a function that adds it to its group in a hash table. Decoding the
 * rows is then most of the work, so threads share it, each with a connection and sums of its own.
 */
#include <math.h>
#include <pthread.h>

#include "post/ledger/groups.h"
#include "post/ledger/job_row.h"
#include "post/slurm/host_list.h"
#include "post/util/dates.h"
#include "post/util/map.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

/*
 * The number of threads does not depend on the CPUs, so that the sums are rounded alike on every
 * machine.
 */
#define PARTS_MAX 4
#define JOBS_FOR_A_PART 4096
/* Every time zone's days begin on a quarter of an hour. */
#define DATE_STEP_SECONDS 900
#define DATE_STEPS_KNOWN (1 << 17) /* nearly four years */

const char *const grouping_names[GROUPING_COUNT + 1] = {
	[GROUP_USER] = "user",		 [GROUP_ACCOUNT] = "account",
	[GROUP_PARTITION] = "partition", [GROUP_PROGRAM] = "program",
	[GROUP_NAME] = "name",		 [GROUP_CLUSTER] = "cluster",
	[GROUP_PROCESSOR] = "processor", [GROUP_STATE] = "state",
	[GROUP_VERDICT] = "verdict",	 [GROUP_FINDING] = "finding",
	[GROUP_HOST] = "host",		 [GROUP_DAY] = "day",
	[GROUP_WEEK] = "week",		 [GROUP_MONTH] = "month",
};

static const char *const date_formats[GROUPING_COUNT] = {
	[GROUP_DAY] = "%Y-%m-%d",
	[GROUP_WEEK] = "%G-W%V",
	[GROUP_MONTH] = "%Y-%m",
};

/* The arguments of the SQL function add_job(). The labels follow them. */
#define TRAFFIC_COLUMNS "core_seconds, dram_bytes, flops, arithmetic_intensity"
#define OTHER_COLUMNS \
	"key, verdict, bandwidth_roof, dram_bytes_quality, dram_bytes_coverage, dram_bytes_bound, flops_quality, arithmetic_intensity_quality, unseen, allocated_core_seconds"
#define WASTE_COLUMNS \
	"wasted_core_seconds, idle_core_seconds, waiting_core_seconds, memory_bound_core_seconds, unused_memory_byte_seconds"
#define HOST_COLUMNS "host_core_seconds, host_dram_bytes, host_flops, host_intensity, node_list"

/* The same four of a job and of its part on one host. */
enum traffic_argument {
	CORE_SECONDS,
	BYTES,
	FLOPS,
	INTENSITY,
	TRAFFIC_ARGUMENTS,
};

enum argument {
	KEY = TRAFFIC_ARGUMENTS,
	VERDICT,
	BANDWIDTH_ROOF,
	BYTES_QUALITY,
	BYTES_COVERAGE,
	BYTES_BOUND,
	FLOPS_QUALITY,
	INTENSITY_QUALITY,
	UNSEEN,
	ALLOCATED,
	FIRST_LABEL, /* and after the labels, the waste and the host's columns, if they are wanted
		      */
};

struct summing {
	struct groups *groups;
	struct arena *arena;
	struct map by_labels; /* of size_t: 1 + the index of a group */
	struct known_date {
		double step;
		struct date_text text;
	} * dates[GROUPINGS_MAX]; /* for a label that is a date: DATE_STEPS_KNOWN of them */
	struct arena scratch;	  /* for one job */
	int64_t last_job;
};

static const char *text_of(sqlite3_value *value)
{
	return (const char *)sqlite3_value_text(value);
}

static double number_of(sqlite3_value *value)
{
	return sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
}

static bool is_date(enum grouping grouping)
{
	return date_formats[grouping];
}

/* The position of the host among the labels, or -1. */
static int host_label(const struct groups *groups)
{
	FOR_EACH(by, groups->by, groups->by_count)
		if (*by == GROUP_HOST)
			return (int)(by - groups->by);
	return -1;
}

bool groups_by_host(const struct groups *groups)
{
	return host_label(groups) >= 0;
}

/*
 * Caches the formatted dates, since localtime() and strftime() would take longer than all the rest.
 */
static const char *date_label(struct summing *summing, size_t position, double seconds)
{
	double step = floor(seconds / DATE_STEP_SECONDS);
	size_t slot = step >= 0 && step < 1e15 ? (size_t)step : 0;
	struct known_date *known = &summing->dates[position][slot % DATE_STEPS_KNOWN];

	if (known->step != step)
		*known = (struct known_date){
			step,
			date_format(seconds, date_formats[summing->groups->by[position]]),
		};
	return known->text.text;
}

static bool has_labels(const struct group *group, const char *const *labels, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!text_equal(group->labels[i] ?: "", labels[i] ?: ""))
			return false;
	return true;
}

static void clear_sums(struct group *group)
{
	FOR_EACH(sum, group->sums, SUM_COUNT)
		*sum = NAN;
}

static void append_group(struct summing *summing, const char *const *labels)
{
	struct groups *groups = summing->groups;
	struct group *group = APPEND(summing->arena, groups->items, groups->count);

	clear_sums(group);
	for (size_t i = 0; i < groups->by_count; i++)
		group->labels[i] = labels[i] ? FORMAT(summing->arena, "%s", labels[i]) : NULL;
}

/*
 * Users choose the labels, so an equal hash is not trusted: a collision moves on to the next key.
 */
static struct group *find_group(struct summing *summing, const char *const *labels)
{
	struct groups *groups = summing->groups;
	uint64_t key = HASH_START;

	for (size_t i = 0; i < groups->by_count; i++)
		key = hash_text(key, labels[i] ?: "");
	for (;; key++) {
		size_t *number = MAP_GET(&summing->by_labels, key, size_t, summing->arena);

		if (!*number) {
			append_group(summing, labels);
			*number = groups->count;
		}
		if (has_labels(&groups->items[*number - 1], labels, groups->by_count))
			return &groups->items[*number - 1];
	}
}

/*
 * Lowers a sum's quality to the part's, and returns whether the part has the figure. A sum is
 * unavailable until it has a part.
 */
static bool weaken(enum quality *sum, enum quality part)
{
	if (part != QUALITY_UNAVAILABLE && (*sum == QUALITY_UNAVAILABLE || part < *sum))
		*sum = part;
	return part != QUALITY_UNAVAILABLE;
}

static void add_traffic(struct traffic_sum *sum, const struct traffic_sum *part)
{
	if (!weaken(&sum->quality, part->quality))
		return;
	sum->bound = !sum->jobs || part->bound == sum->bound ? part->bound : BOUND_NONE;
	sum->jobs += part->jobs;
	sum->bytes += part->bytes;
	sum->core_seconds += part->core_seconds;
	sum->covered_core_seconds += part->covered_core_seconds;
	if (weaken(&sum->paired_quality, part->paired_quality)) {
		sum->paired_bytes += part->paired_bytes;
		sum->paired_flops += part->paired_flops;
	}
}

static void add_to(struct group *sum, const struct group *part)
{
	if (!part->last_job || part->last_job != sum->last_job) {
		sum->jobs += part->jobs;
		sum->unseen_jobs += part->unseen_jobs;
	}
	sum->last_job = part->last_job;
	for (enum group_sum i = 0; i < SUM_COUNT; i++)
		add_known(&sum->sums[i], part->sums[i]);
	if (part->worst_waste > sum->worst_waste) {
		sum->worst_waste = part->worst_waste;
		sum->worst_job = part->worst_job;
	}
	sum->core_seconds += part->core_seconds;
	add_traffic(&sum->measured, &part->measured);
	add_traffic(&sum->estimated, &part->estimated);
	if (weaken(&sum->flop_quality, part->flop_quality)) {
		sum->flops += part->flops;
		sum->flop_core_seconds += part->flop_core_seconds;
	}
	sum->judged_core_seconds += part->judged_core_seconds;
	sum->memory_bound_core_seconds += part->memory_bound_core_seconds;
}

static void add_group(struct summing *summing, const struct group *part)
{
	add_to(find_group(summing, part->labels), part);
}

static enum quality quality_of(sqlite3_value *quality, double value)
{
	return isnan(value) ? QUALITY_UNAVAILABLE : job_row_parse_quality(text_of(quality));
}

/* What the dumps say. The amounts are the job's own, or those of one of its hosts. */
static void take_traffic(struct group *job, sqlite3_value **values, sqlite3_value **amounts)
{
	double core_seconds = sqlite3_value_double(amounts[CORE_SECONDS]);
	double bytes = number_of(amounts[BYTES]), intensity = number_of(amounts[INTENSITY]);
	const char *verdict = text_of(values[VERDICT]);
	struct traffic_sum traffic = {
		.jobs = 1,
		.bytes = bytes,
		.core_seconds = core_seconds,
		.covered_core_seconds = core_seconds * sqlite3_value_double(values[BYTES_COVERAGE]),
		.quality = quality_of(values[BYTES_QUALITY], bytes),
		.bound = job_row_parse_bound(text_of(values[BYTES_BOUND])),
		.paired_bytes = bytes,
		.paired_flops = bytes * intensity,
		.paired_quality = quality_of(values[INTENSITY_QUALITY], intensity),
	};

	*(traffic.quality >= QUALITY_SCALED ? &job->measured : &job->estimated) = traffic;
	job->core_seconds = job->flop_core_seconds = core_seconds;
	job->flops = number_of(amounts[FLOPS]);
	job->flop_quality = quality_of(values[FLOPS_QUALITY], job->flops);
	if (!job_row_judges_memory(verdict, bytes, sqlite3_value_double(values[BANDWIDTH_ROOF])))
		return;
	job->judged_core_seconds = core_seconds;
	if (text_equal(verdict, verdict_name(VERDICT_MEMORY)))
		job->memory_bound_core_seconds = core_seconds;
}

/* This share of the job's allocation, and of its waste unless that is NULL. */
static void take_allocation(struct group *job, sqlite3_value **values, sqlite3_value **waste,
			    double share)
{
	double *sums = job->sums;

	sums[SUM_ALLOCATED] = share * number_of(values[ALLOCATED]);
	sums[SUM_SEEN] = job->unseen_jobs ? NAN : sums[SUM_ALLOCATED];
	for (enum group_sum i = SUM_WASTED; waste && i < SUM_COUNT; i++)
		sums[i] = share * number_of(waste[i - SUM_WASTED]);
	sums[SUM_JUDGED] = isnan(sums[SUM_WASTED]) ? NAN : sums[SUM_ALLOCATED];
	job->worst_waste = sums[SUM_WASTED];
	job->worst_job = job->last_job;
}

/*
 * A job comes once for each host that has dumps of it, or once without a host. Slurm does not say
 * how many CPUs each node gave, so the allocation is divided evenly among those that it names.
 */
static void add_by_host(struct summing *summing, const struct group *job, sqlite3_value **values,
			sqlite3_value **waste, sqlite3_value **of_host)
{
	const char *list = text_of(of_host[TRAFFIC_ARGUMENTS]), **names = NULL;
	int position = host_label(summing->groups);
	const char *host = job->labels[position];
	bool is_first = job->last_job != summing->last_job;
	size_t count = list && is_first ? host_list_expand(list, &names, &summing->scratch) : 0;
	struct group part = *job;

	summing->last_job = job->last_job;
	if (count)
		take_allocation(&part, values, waste, 1 / (double)count);
	FOR_EACH(name, names, count) {
		part.labels[position] = host_short_name(*name, &summing->scratch);
		add_group(summing, &part);
	}
	part = *job;
	part.labels[position] = host ? host_short_name(host, &summing->scratch) : NULL;
	if (!job->unseen_jobs)
		take_traffic(&part, values, host ? of_host : values);
	if (!list && host)
		take_allocation(&part, values, waste,
				part.core_seconds / number_of(values[CORE_SECONDS]));
	else if (is_first && !count)
		take_allocation(&part, values, waste, 1);
	if (!job->unseen_jobs || !count)
		add_group(summing, &part);
	arena_reset(&summing->scratch);
}

/* The SQL function that adds one job, as a group of one, to its group. */
static void add_job(sqlite3_context *call, int count, sqlite3_value **values)
{
	struct summing *summing = sqlite3_user_data(call);
	const struct groups *groups = summing->groups;
	sqlite3_value **waste = groups->with_waste ? values + FIRST_LABEL + groups->by_count : NULL;
	struct group job = {
		.jobs = 1,
		.unseen_jobs = sqlite3_value_int(values[UNSEEN]) != 0,
		.last_job = sqlite3_value_int64(values[KEY]),
	};

	clear_sums(&job);
	for (size_t i = 0; i < groups->by_count; i++) {
		sqlite3_value *label = values[FIRST_LABEL + i];

		job.labels[i] = is_date(groups->by[i])
					? date_label(summing, i, sqlite3_value_double(label))
					: text_of(label);
	}
	if (groups_by_host(groups)) {
		add_by_host(summing, &job, values, waste, values + count - TRAFFIC_ARGUMENTS - 1);
		return;
	}
	if (!job.unseen_jobs)
		take_traffic(&job, values, values);
	take_allocation(&job, values, waste, 1);
	add_group(summing, &job);
}

static void finish(sqlite3_context *call)
{
	sqlite3_result_null(call);
}

/* The jobs in one range of keys. */
struct key_range {
	const char *path;
	const char *sql;
	pthread_t thread;
	bool has_thread;
	struct ledger ledger;
	struct groups groups;
	struct arena arena;
};

static void *sum_part(void *data)
{
	struct key_range *part = data;
	struct summing summing = { &part->groups, &part->arena };

	for (size_t i = 0; i < part->groups.by_count; i++)
		if (is_date(part->groups.by[i]))
			summing.dates[i] = NEW(&part->arena, struct known_date, DATE_STEPS_KNOWN);
	if (ledger_open(&part->ledger, part->path, LEDGER_READ) == 0)
		sqlite3_create_function(part->ledger.db, "add_job", -1, SQLITE_UTF8, &summing, NULL,
					add_job, finish);
	ledger_execute(&part->ledger, "%s", part->sql);
	ledger_close(&part->ledger);
	arena_free(&summing.scratch);
	return NULL;
}

static const char *summing_sql(const struct groups *groups, const struct query *query,
			       struct arena *arena)
{
	const char *labels = "";

	FOR_EACH(by, groups->by, groups->by_count)
		labels = FORMAT(arena, "%s, %s", labels,
				is_date(*by) ? "begin_time" : grouping_names[*by]);
	return FORMAT(arena, "SELECT add_job(" TRAFFIC_COLUMNS ", " OTHER_COLUMNS "%s%s%s WHERE %s",
		      labels, groups->with_waste ? ", " WASTE_COLUMNS : "",
		      groups_by_host(groups) ? ", " HOST_COLUMNS
					       ") FROM jobs LEFT JOIN hosts ON job = key"
					     : ") FROM jobs",
		      query_condition(query, arena));
}

/* Returns how many parts there are. Keys count the jobs, from 1. */
static size_t start_parts(struct key_range parts[PARTS_MAX], const struct groups *groups,
			  struct ledger *ledger, const char *sql, struct arena *arena)
{
	long long last_key = MAX(ledger_ask_number(ledger, "SELECT max(key) FROM jobs"), 0);
	long long count = MIN(last_key / JOBS_FOR_A_PART + 1, PARTS_MAX), each = last_key / count;

	for (long long i = 0; i < count; i++) {
		struct key_range *part = &parts[i];

		*part = (struct key_range){ ledger->path, sql, .groups = *groups };
		if (i > 0)
			part->sql = FORMAT(arena, "%s AND key > %lld", part->sql, i * each);
		if (i + 1 < count)
			part->sql = FORMAT(arena, "%s AND key <= %lld", part->sql, (i + 1) * each);
		part->has_thread = i > 0 && sqlite3_threadsafe() &&
				   pthread_create(&part->thread, NULL, sum_part, part) == 0;
	}
	return (size_t)count;
}

static void finish_part(struct key_range *part, struct summing *whole, struct ledger *ledger)
{
	if (part->has_thread)
		pthread_join(part->thread, NULL);
	else
		sum_part(part);
	if (part->ledger.error && !ledger->error) {
		ledger->error = part->ledger.error;
		ledger->failure = part->ledger.failure;
	}
	FOR_EACH(group, part->groups.items, part->groups.count)
		add_group(whole, group);
	arena_free(&part->arena);
}

void groups_sum(struct groups *groups, struct ledger *ledger, const struct query *query,
		struct arena *arena)
{
	struct summing whole = { groups, arena };
	struct key_range parts[PARTS_MAX];
	size_t count;

	/* An ingest may go on meanwhile. A job keeps its key, so it is counted once all the same.
	 */
	count = start_parts(parts, groups, ledger, summing_sql(groups, query, arena), arena);
	FOR_EACH(part, parts, count)
		finish_part(part, &whole, ledger);
	clear_sums(&groups->total);
	FOR_EACH(group, groups->items, groups->count)
		add_to(&groups->total, group);
	groups_sort(groups, query);
}

struct group groups_total(struct ledger *ledger, const struct query *query, struct arena *arena)
{
	struct groups all = { .with_waste = true };

	groups_sum(&all, ledger, query, arena);
	return all.total;
}
