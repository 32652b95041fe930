/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/metric.h"
#include "preload/common/dump/counts.h"

/* FLOPs by precision and by vector width, as far as the events tell them. Zeroed, it is empty. */

#define MIX_FIRST METRIC_DOUBLE_SHARE
#define MIX_COUNT (METRIC_VECTOR_512_SHARE - MIX_FIRST + 1)

struct mix {
	double all;
	double of[MIX_COUNT];
	bool has_event[MIX_COUNT];
};

void mix_add_counts(struct mix *mix, const struct plan *plan, const struct dump_counts *counts);
void mix_merge(struct mix *mix, const struct mix *part);
/* The shares take the origin of the metrics' FLOPs. */
void mix_set_shares(const struct mix *mix, struct metrics *metrics);
