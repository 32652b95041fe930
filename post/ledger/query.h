/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>
#include <time.h>

#include "post/ledger/database.h"
#include "post/util/typed_list.h"

/* Which jobs are wanted, and in what order. */

enum filter {
	FILTER_JOB, /* JOB, ARRAY, ARRAY_TASK, JOB+COMPONENT or JOB.STEP */
	FILTER_USER,
	FILTER_ACCOUNT,
	FILTER_PARTITION,
	FILTER_PROGRAM,
	FILTER_NAME,
	FILTER_CLUSTER,
	FILTER_STATE, /* ours in small letters, and Slurm's in capitals */
	FILTER_COUNT,
};

/* Amounts come greatest first, and the others least first. */
enum sort {
	SORT_START,
	SORT_JOB,
	SORT_USER,
	SORT_ACCOUNT,
	SORT_PARTITION,
	SORT_PROGRAM,
	SORT_ELAPSED,
	SORT_JOBS,
	SORT_CORE_HOURS,
	SORT_BYTES,
	SORT_BANDWIDTH,
	SORT_FLOPS,
	SORT_INTENSITY,
	SORT_ALLOCATED,
	SORT_WASTE,
	SORT_IDLE,
	SORT_WAITING,
	SORT_MEMORY_BOUND,
	SORT_UNUSED_MEMORY,
	SORT_COUNT,
};

extern const char *const sort_names[SORT_COUNT + 1];

struct query {
	/* A job must match one item of each list that has any. */
	struct typed_list filters[FILTER_COUNT];
	bool has_start, has_end;
	time_t start, end;   /* it ran at some time between them */
	bool steps;	     /* rows are steps */
	bool placeable_only; /* only jobs that can be placed on a roofline */
	enum sort sort;
	bool reverse;
	uint64_t limit; /* 0: none */
};

/* Adds the items of a list, as typed_list_add() reads it. */
void query_add_filter(struct query *query, enum filter filter, const char *list,
		      struct arena *arena);

const char *query_table(const struct query *query);

/* What follows WHERE. */
const char *query_condition(const struct query *query, struct arena *arena);

/* The keys of the rows that are wanted, in order. */
int64_t *query_keys(struct ledger *ledger, const struct query *query, size_t *count,
		    struct arena *arena);
