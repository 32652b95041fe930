/* SPDX-License-Identifier: BSD-3-Clause */
/* The figures of a group of jobs, and the order of groups. */
#include "post/ledger/groups.h"

#include <math.h>

#include "post/ledger/job_row.h"
#include "preload/common/base/text.h"
#include "preload/common/support/alloc.h"

static struct figure summed(double value, enum quality quality)
{
	struct figure figure = figure_measured(value, "sum over jobs");

	if (quality == QUALITY_UNAVAILABLE)
		return figure_missing("not_counted", "None of these jobs has such a figure.",
				      JOB_ROW_FIX);
	figure.quality = quality;
	return figure;
}

struct figure traffic_sum_bytes(const struct traffic_sum *sum)
{
	struct figure bytes = summed(sum->bytes, sum->quality);

	bytes.bound = sum->bound;
	if (sum->core_seconds > 0)
		bytes.coverage = sum->covered_core_seconds / sum->core_seconds;
	return bytes;
}

struct figure group_intensity(const struct group *group)
{
	const struct traffic_sum *sum =
		group->measured.paired_bytes > 0 ? &group->measured : &group->estimated;
	struct figure flops = summed(sum->paired_flops, sum->paired_quality);
	struct figure bytes = figure_with_value(&flops, sum->paired_bytes);

	bytes.bound = sum->bound;
	return figure_ratio(&flops, &bytes);
}

struct figure group_flops(const struct group *group)
{
	struct figure flops = summed(group->flops, group->flop_quality);

	if (group->core_seconds > 0)
		flops.coverage = group->flop_core_seconds / group->core_seconds;
	return flops;
}

struct figure group_bandwidth_per_core(const struct group *group)
{
	const struct traffic_sum *sum = group->measured.jobs ? &group->measured : &group->estimated;
	struct figure bytes = traffic_sum_bytes(sum);

	return job_row_rate(&bytes, sum->core_seconds);
}

double group_core_seconds(const struct group *group)
{
	return group->jobs > group->unseen_jobs ? group->core_seconds : NAN;
}

double group_coverage(const struct group *group, enum group_sum part)
{
	double allocated = group->sums[SUM_ALLOCATED];

	return allocated > 0 ? fmax(group->sums[part], 0) / allocated : NAN;
}

double group_memory_bound_share(const struct group *group)
{
	if (group->judged_core_seconds <= 0)
		return NAN;
	return group->memory_bound_core_seconds / group->judged_core_seconds;
}

static double value_or_nan(struct figure figure)
{
	return figure_value(&figure);
}

static double amount(const struct group *group, enum sort sort)
{
	switch (sort) {
	case SORT_JOBS:
		return (double)group->jobs;
	case SORT_CORE_HOURS:
		return group_core_seconds(group);
	case SORT_BYTES:
		return group->measured.jobs || group->estimated.jobs
			       ? group->measured.bytes + group->estimated.bytes
			       : NAN;
	case SORT_BANDWIDTH:
		return value_or_nan(group_bandwidth_per_core(group));
	case SORT_FLOPS:
		return group->flop_quality == QUALITY_UNAVAILABLE ? NAN : group->flops;
	case SORT_INTENSITY:
		return value_or_nan(group_intensity(group));
	case SORT_ALLOCATED:
		return group->sums[SUM_ALLOCATED];
	case SORT_WASTE:
		return group->sums[SUM_WASTED];
	case SORT_IDLE:
		return group->sums[SUM_IDLE];
	case SORT_WAITING:
		return group->sums[SUM_WAITING];
	case SORT_MEMORY_BOUND:
		return group->sums[SUM_MEMORY_BOUND];
	case SORT_UNUSED_MEMORY:
		return group->sums[SUM_UNUSED_MEMORY];
	default:
		return 0;
	}
}

/* The sort key that stands for a grouping's label, or SORT_COUNT if none does. */
static enum sort sort_of(enum grouping by)
{
	switch (by) {
	case GROUP_USER:
		return SORT_USER;
	case GROUP_ACCOUNT:
		return SORT_ACCOUNT;
	case GROUP_PARTITION:
		return SORT_PARTITION;
	case GROUP_PROGRAM:
		return SORT_PROGRAM;
	case GROUP_DAY:
	case GROUP_WEEK:
	case GROUP_MONTH:
		return SORT_START;
	default:
		return SORT_COUNT;
	}
}

/* Which of the labels this sorts by, or -1. */
static int find_label(const struct groups *groups, enum sort sort)
{
	FOR_EACH(by, groups->by, groups->by_count)
		if (sort_of(*by) == sort)
			return (int)(by - groups->by);
	return -1;
}

bool groups_can_sort(const struct groups *groups, enum sort sort)
{
	return sort >= SORT_JOBS || find_label(groups, sort) >= 0;
}

struct order {
	const struct query *query;
	int label;
};

static int compare_labels(const struct group *a, const struct group *b, int label)
{
	return strcmp(a->labels[label] ?: "", b->labels[label] ?: "");
}

static int compare_groups(const void *left, const void *right, void *context)
{
	const struct order *order = context;
	double a = amount(left, order->query->sort), b = amount(right, order->query->sort);
	int result =
		order->label >= 0 ? compare_labels(left, right, order->label) : (a < b) - (a > b);

	if (!isnan(a) != !isnan(b))
		return isnan(a) ? 1 : -1;
	for (int label = 0; !result && label < GROUPINGS_MAX; label++)
		result = compare_labels(left, right, label);
	return order->query->reverse ? -result : result;
}

void groups_sort(struct groups *groups, const struct query *query)
{
	struct order order = { query, find_label(groups, query->sort) };

	if (groups->count)
		qsort_r(groups->items, groups->count, sizeof(*groups->items), compare_groups,
			&order);
	if (query->limit)
		groups->count = MIN(groups->count, query->limit);
}
