/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/ledger/query.h"
#include "post/model/figure.h"

/* Sums over the jobs that have something in common. */

enum grouping {
	GROUP_USER,
	GROUP_ACCOUNT,
	GROUP_PARTITION,
	GROUP_PROGRAM,
	GROUP_NAME,
	GROUP_CLUSTER,
	GROUP_PROCESSOR,
	GROUP_STATE,
	GROUP_VERDICT,
	GROUP_FINDING,
	GROUP_HOST,
	GROUP_DAY,
	GROUP_WEEK,
	GROUP_MONTH,
	GROUPING_COUNT,
};

extern const char *const grouping_names[GROUPING_COUNT + 1];

#define GROUPINGS_MAX 4

/* The traffic of a group's jobs that have one kind of figure. */
struct traffic_sum {
	uint64_t jobs;
	double bytes;
	double core_seconds;
	double covered_core_seconds;
	enum quality quality; /* the weakest */
	enum bound bound;     /* one that all of them have */
	/* Of those that have an intensity. */
	double paired_bytes;
	double paired_flops;
	enum quality paired_quality;
};

/* Sums of core seconds, but for the last. Each is NAN unless some job has the amount. */
enum group_sum {
	SUM_ALLOCATED,
	SUM_SEEN,   /* the allocations of the jobs that left dumps */
	SUM_JUDGED, /* and of those whose waste is known */
	SUM_WASTED,
	SUM_IDLE,
	SUM_WAITING,
	SUM_MEMORY_BOUND,
	SUM_UNUSED_MEMORY,
	SUM_COUNT,
};

struct group {
	const char *labels[GROUPINGS_MAX]; /* NULL where the jobs have none */
	uint64_t jobs;
	uint64_t unseen_jobs;
	double core_seconds;
	struct traffic_sum measured; /* or scaled */
	struct traffic_sum estimated;
	double flops;
	double flop_core_seconds; /* of the jobs that have FLOPs */
	enum quality flop_quality;
	double judged_core_seconds; /* of those whose verdict speaks of memory */
	double memory_bound_core_seconds;
	double sums[SUM_COUNT];
	int64_t worst_job; /* the key of the one that wastes most, or 0 */
	double worst_waste;
	int64_t last_job; /* that was added, since a job comes in parts when hosts are summed */
};

struct groups {
	/* The caller sets these four. With no grouping, all jobs make one group. */
	enum grouping by[GROUPINGS_MAX];
	size_t by_count;
	bool wide;
	bool with_waste; /* or else the sums from SUM_JUDGED on are left out */

	struct group *items;
	size_t count;
	struct group total; /* of all groups, whatever the limit; by host, a job is in several */
};

/* Sums the query's jobs, and sorts and limits the groups as it says. */
void groups_sum(struct groups *groups, struct ledger *ledger, const struct query *query,
		struct arena *arena);

/* All of the query's jobs as one group, with their waste. */
struct group groups_total(struct ledger *ledger, const struct query *query, struct arena *arena);

bool groups_by_host(const struct groups *groups);

void groups_sort(struct groups *groups, const struct query *query);

/* Whether groups can be sorted so. */
bool groups_can_sort(const struct groups *groups, enum sort sort);

struct figure traffic_sum_bytes(const struct traffic_sum *sum);
struct figure group_flops(const struct group *group);
struct figure group_bandwidth_per_core(const struct group *group);
/* Of the measured jobs alone, if there are any. */
struct figure group_intensity(const struct group *group);
/* Of the recorded programs; NAN if there are none. */
double group_core_seconds(const struct group *group);
/* The share of the allocated core hours that SUM_SEEN or SUM_JUDGED has; NAN without Slurm. */
double group_coverage(const struct group *group, enum group_sum part);
/* Of the core hours that have bytes and a verdict; NAN if there are none. */
double group_memory_bound_share(const struct group *group);
