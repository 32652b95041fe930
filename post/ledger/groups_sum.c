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
	[GROUP_VERDICT] = "verdict",	 [GROUP_DAY] = "day",
	[GROUP_MONTH] = "month",
};

/* The arguments of the SQL function add_job(). The labels follow them. */
#define SUMMED_COLUMNS \
	"core_seconds, verdict, dram_bytes, dram_bytes_quality, dram_bytes_coverage, dram_bytes_bound, flops, flops_quality, arithmetic_intensity, arithmetic_intensity_quality"
enum argument {
	CORE_SECONDS,
	VERDICT,
	BYTES,
	BYTES_QUALITY,
	BYTES_COVERAGE,
	BYTES_BOUND,
	FLOPS,
	FLOPS_QUALITY,
	INTENSITY,
	INTENSITY_QUALITY,
	FIRST_LABEL,
};

struct summing {
	struct groups *groups;
	struct arena *arena;
	struct map by_labels; /* of size_t: 1 + the index of a group */
	struct known_date {
		double step;
		struct date_text text;
	} * dates[GROUPINGS_MAX]; /* for a label that is a date: DATE_STEPS_KNOWN of them */
};

static const char *text_of(sqlite3_value *value)
{
	return (const char *)sqlite3_value_text(value);
}

static bool is_date(enum grouping grouping)
{
	return grouping == GROUP_DAY || grouping == GROUP_MONTH;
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
			date_format(seconds, summing->groups->by[position] == GROUP_DAY ? "%Y-%m-%d"
											: "%Y-%m"),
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

static void append_group(struct summing *summing, const char *const *labels)
{
	struct groups *groups = summing->groups;
	struct group *group = APPEND(summing->arena, groups->items, groups->count);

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

static void add_group(struct summing *summing, const struct group *part)
{
	struct group *sum = find_group(summing, part->labels);

	sum->jobs += part->jobs;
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

static struct traffic_sum traffic_of_job(sqlite3_value **values, double core_seconds)
{
	double bytes = sqlite3_value_double(values[BYTES]);

	return (struct traffic_sum){
		.jobs = 1,
		.bytes = bytes,
		.core_seconds = core_seconds,
		.covered_core_seconds = core_seconds * sqlite3_value_double(values[BYTES_COVERAGE]),
		.quality = job_row_parse_quality(text_of(values[BYTES_QUALITY])),
		.bound = job_row_parse_bound(text_of(values[BYTES_BOUND])),
		.paired_bytes = bytes,
		.paired_flops = bytes * sqlite3_value_double(values[INTENSITY]),
		.paired_quality = job_row_parse_quality(text_of(values[INTENSITY_QUALITY])),
	};
}

/* The SQL function that adds one job, as a group of one, to its group. */
static void add_job(sqlite3_context *call, int count, sqlite3_value **values)
{
	struct summing *summing = sqlite3_user_data(call);
	double core_seconds = sqlite3_value_double(values[CORE_SECONDS]);
	struct traffic_sum traffic = traffic_of_job(values, core_seconds);
	const char *verdict = text_of(values[VERDICT]);
	struct group job = {
		.jobs = 1,
		.core_seconds = core_seconds,
		.flops = sqlite3_value_double(values[FLOPS]),
		.flop_core_seconds = core_seconds,
		.flop_quality = job_row_parse_quality(text_of(values[FLOPS_QUALITY])),
	};

	*(traffic.quality >= QUALITY_SCALED ? &job.measured : &job.estimated) = traffic;
	if (verdict && !text_equal(verdict, verdict_name(VERDICT_UNKNOWN))) {
		job.judged_core_seconds = core_seconds;
		if (text_equal(verdict, verdict_name(VERDICT_MEMORY)))
			job.memory_bound_core_seconds = core_seconds;
	}
	for (size_t i = 0; i < summing->groups->by_count; i++) {
		sqlite3_value *label = values[FIRST_LABEL + i];

		job.labels[i] = is_date(summing->groups->by[i])
					? date_label(summing, i, sqlite3_value_double(label))
					: text_of(label);
	}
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
	return NULL;
}

static const char *summing_sql(const struct groups *groups, const struct query *query,
			       struct arena *arena)
{
	const char *labels = "";

	FOR_EACH(by, groups->by, groups->by_count)
		labels = FORMAT(arena, "%s, %s", labels,
				is_date(*by) ? "begin_time" : grouping_names[*by]);
	return FORMAT(arena, "SELECT add_job(" SUMMED_COLUMNS "%s) FROM jobs WHERE %s", labels,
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

	/*
	 * The transaction's read lock keeps an ingest out, so that all threads see the same ledger.
	 */
	ledger_execute(ledger, "BEGIN");
	count = start_parts(parts, groups, ledger, summing_sql(groups, query, arena), arena);
	FOR_EACH(part, parts, count)
		finish_part(part, &whole, ledger);
	ledger_execute(ledger, "COMMIT");
	groups_sort(groups, query);
}
