/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/common/mix.h"

#include "post/model/reasons.h"

/* With more FLOPs than this of no known precision or width, shares would mislead. */
#define UNTOLD_SHARE_MAX 0.01

static void add(struct mix *mix, enum metric share, bool applies, double flops)
{
	if (applies) {
		mix->of[share - MIX_FIRST] += flops;
		mix->has_event[share - MIX_FIRST] = true;
	}
}

void mix_add_counts(struct mix *mix, const struct plan *plan, const struct dump_counts *counts)
{
	for (size_t i = 0; i < MIN(plan->thread_event_count, counts->value_count); i++) {
		const struct plan_event *event = &plan->thread_events[i];
		double flops = (double)counts->values[i] * event->weight;

		if (event->role != ROLE_FLOPS)
			continue;
		mix->all += flops;
		add(mix, METRIC_DOUBLE_SHARE, event->precision == PRECISION_DOUBLE, flops);
		add(mix, METRIC_SINGLE_SHARE, event->precision == PRECISION_SINGLE, flops);
		add(mix, METRIC_HALF_SHARE, event->precision == PRECISION_HALF, flops);
		add(mix, METRIC_SCALAR_SHARE, event->width == WIDTH_SCALAR, flops);
		add(mix, METRIC_VECTOR_SHARE, event->width > WIDTH_SCALAR, flops);
		add(mix, METRIC_VECTOR_128_SHARE, event->width == 128, flops);
		add(mix, METRIC_VECTOR_256_SHARE, event->width == 256, flops);
		add(mix, METRIC_VECTOR_512_SHARE, event->width == 512, flops);
	}
}

void mix_merge(struct mix *mix, const struct mix *part)
{
	mix->all += part->all;
	for (int i = 0; i < MIX_COUNT; i++)
		add(mix, MIX_FIRST + i, part->has_event[i], part->of[i]);
}

/* The shares from first to last, of which those up to last_apart exclude each other. */
static void set_shares(const struct mix *mix, struct metrics *metrics, int first, int last_apart,
		       int last)
{
	struct figure all = figure_with_value(&metrics->of[METRIC_FLOPS], mix->all);
	double told = 0;

	all.bound = BOUND_NONE;
	for (int share = first; share <= last_apart; share++)
		told += mix->of[share - MIX_FIRST];
	for (int share = first; share <= last; share++) {
		struct figure part = figure_with_value(&all, mix->of[share - MIX_FIRST]);

		metrics->of[share] = figure_ratio(&part, &all);
		if (figure_known(&all) && (!mix->has_event[share - MIX_FIRST] ||
					   told < (1 - UNTOLD_SHARE_MAX) * mix->all))
			metrics->of[share] = *why(WHY_NO_EVENT);
	}
}

void mix_set_shares(const struct mix *mix, struct metrics *metrics)
{
	set_shares(mix, metrics, METRIC_DOUBLE_SHARE, METRIC_HALF_SHARE, METRIC_HALF_SHARE);
	set_shares(mix, metrics, METRIC_SCALAR_SHARE, METRIC_VECTOR_SHARE, METRIC_VECTOR_512_SHARE);
}
