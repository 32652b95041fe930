/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * SQLite's GROUP BY sorts all rows first, which for a million jobs takes seconds. Here it only
 * scans them, and hands each to a function that adds it to its group in a hash table.
 */
#include <math.h>

#include "post/ledger/dates.h"
#include "post/ledger/groups.h"
#include "post/ledger/record.h"
#include "post/support/memory.h"
#include "preload/base/text.h"

#define FIRST_SLOTS 1024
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

/* The function's arguments. The labels follow. */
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
	uint32_t *slots; /* each is 0, or the index of a group and 1 */
	size_t slot_count;
	struct known_date {
		double step;
		struct date_text text;
	} dates[GROUPINGS_MAX][DATE_STEPS_KNOWN];
};

static const char *text_of(sqlite3_value *value)
{
	return (const char *)sqlite3_value_text(value);
}

static bool is_date(enum grouping grouping)
{
	return grouping == GROUP_DAY || grouping == GROUP_MONTH;
}

/* localtime() and strftime() would take longer than all the rest. */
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

static uint32_t *find_slot(const struct summing *summing, const char *const *labels)
{
	const struct groups *groups = summing->groups;
	uint64_t hash = HASH_START;

	for (size_t i = 0; i < groups->by_count; i++)
		hash = hash_text(hash, labels[i] ?: "");
	for (hash ^= hash >> 32;; hash++) {
		uint32_t *slot = &summing->slots[hash & (summing->slot_count - 1)];

		if (!*slot || has_labels(&groups->items[*slot - 1], labels, groups->by_count))
			return slot;
	}
}

static void grow_slots(struct summing *summing)
{
	summing->slot_count = MAX(4 * summing->slot_count, FIRST_SLOTS);
	summing->slots = NEW(summing->arena, uint32_t, summing->slot_count);
	for (uint32_t i = 0; i < summing->groups->count; i++)
		*find_slot(summing, summing->groups->items[i].labels) = i + 1;
}

static struct group *find_group(struct summing *summing, sqlite3_value **values)
{
	struct groups *groups = summing->groups;
	const char *labels[GROUPINGS_MAX] = {};
	uint32_t *slot;

	for (size_t i = 0; i < groups->by_count; i++)
		labels[i] = is_date(groups->by[i])
				    ? date_label(summing, i, sqlite3_value_double(values[i]))
				    : text_of(values[i]);
	if (2 * groups->count >= summing->slot_count)
		grow_slots(summing);
	slot = find_slot(summing, labels);
	if (!*slot) {
		struct group *group = APPEND(summing->arena, groups->items, groups->count);

		for (size_t i = 0; i < groups->by_count; i++)
			group->labels[i] =
				labels[i] ? FORMAT(summing->arena, "%s", labels[i]) : NULL;
		*slot = groups->count;
	}
	return &groups->items[*slot - 1];
}

/* Returns whether the job has the figure. A sum's quality is unavailable until it has a part. */
static bool weaken(enum quality *sum, enum quality part)
{
	if (part != QUALITY_UNAVAILABLE && (*sum == QUALITY_UNAVAILABLE || part < *sum))
		*sum = part;
	return part != QUALITY_UNAVAILABLE;
}

static void add_traffic(struct group *group, double core_seconds, sqlite3_value **values)
{
	enum quality quality = record_parse_quality(text_of(values[BYTES_QUALITY]));
	struct traffic_sum *sum = quality >= QUALITY_SCALED ? &group->measured : &group->estimated;
	enum bound bound = record_parse_bound(text_of(values[BYTES_BOUND]));
	double bytes = sqlite3_value_double(values[BYTES]);

	if (!weaken(&sum->quality, quality))
		return;
	sum->bound = !sum->jobs++ || bound == sum->bound ? bound : BOUND_NONE;
	sum->bytes += bytes;
	sum->core_seconds += core_seconds;
	sum->covered_core_seconds += core_seconds * sqlite3_value_double(values[BYTES_COVERAGE]);
	if (weaken(&sum->paired_quality,
		   record_parse_quality(text_of(values[INTENSITY_QUALITY])))) {
		sum->paired_bytes += bytes;
		sum->paired_flops += bytes * sqlite3_value_double(values[INTENSITY]);
	}
}

static void add_job(sqlite3_context *call, int count, sqlite3_value **values)
{
	struct group *group = find_group(sqlite3_user_data(call), values + FIRST_LABEL);
	double core_seconds = sqlite3_value_double(values[CORE_SECONDS]);
	const char *verdict = text_of(values[VERDICT]);

	group->jobs++;
	group->core_seconds += core_seconds;
	add_traffic(group, core_seconds, values);
	if (weaken(&group->flop_quality, record_parse_quality(text_of(values[FLOPS_QUALITY])))) {
		group->flops += sqlite3_value_double(values[FLOPS]);
		group->flop_core_seconds += core_seconds;
	}
	if (verdict && !text_equal(verdict, verdict_name(VERDICT_UNKNOWN))) {
		group->judged_core_seconds += core_seconds;
		if (text_equal(verdict, verdict_name(VERDICT_MEMORY)))
			group->memory_bound_core_seconds += core_seconds;
	}
}

static void finish(sqlite3_context *call)
{
	sqlite3_result_null(call);
}

void groups_sum(struct groups *groups, struct ledger *ledger, const struct query *query,
		struct arena *arena)
{
	struct summing *summing = NEW(arena, struct summing, 1);
	const char *labels = "";

	summing->groups = groups;
	summing->arena = arena;
	FOR_EACH(by, groups->by, groups->by_count)
		labels = FORMAT(arena, "%s, %s", labels,
				is_date(*by) ? "begin_time" : grouping_names[*by]);
	sqlite3_create_function(ledger->db, "add_job", -1, SQLITE_UTF8, summing, NULL, add_job,
				finish);
	ledger_execute(ledger, "SELECT add_job(" SUMMED_COLUMNS "%s) FROM jobs WHERE %s", labels,
		       query_condition(query, arena));
	groups_sort(groups, query);
}
