/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/metric.h"
#include "preload/common/dump/counts.h"

/* How the totals divide, as far as the events tell: FLOPs by kind, and reads by where from. */

#define MIX_FIRST METRIC_DOUBLE_SHARE
#define MIX_COUNT (METRIC_VECTOR_512_SHARE - MIX_FIRST + 1)
#define MIX_SUMS_MAX 8

/* FLOPs by precision and by vector width. */
struct flop_kinds {
	double all;
	double of[MIX_COUNT];
	bool has_event[MIX_COUNT];
};

/* The FLOPs of an event that counts several kinds, and what glimpses of those kinds have seen. */
struct flop_sum {
	double weight;
	double flops;
	struct flop_kinds parts;
};

/* Zeroed, it is empty. */
struct mix {
	struct flop_kinds counted;
	struct flop_sum sums[MIX_SUMS_MAX];
	size_t sum_count;

	bool counts_locality;
	double local_bytes;
	double remote_bytes;
};

void mix_add_counts(struct mix *mix, const struct plan *plan, const struct dump_counts *counts);
void mix_merge(struct mix *mix, const struct mix *part);
/* The shares take the origin of the metrics' FLOPs. */
void mix_set_shares(const struct mix *mix, struct metrics *metrics);
/* Divides the metrics' bytes as the threads' reads divide. */
void mix_set_locality(const struct mix *mix, struct metrics *metrics);
