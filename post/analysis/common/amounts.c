/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/common/amounts.h"

#include <math.h>

#include "post/model/reasons.h"

/* Two coverages that differ by less than this count as equal. */
#define SAME_COVERAGE 0.01
/* An estimate whose error is more than this share of it gets a reason and a fix. */
#define ROUGH_SHARE 0.25

static const enum metric metric_of[AMOUNT_PAIRED_FLOPS] = {
	[AMOUNT_BYTES] = METRIC_DRAM_BYTES,
	[AMOUNT_READ_BYTES] = METRIC_DRAM_READ_BYTES,
	[AMOUNT_WRITE_BYTES] = METRIC_DRAM_WRITE_BYTES,
	[AMOUNT_FLOPS] = METRIC_FLOPS,
	[AMOUNT_CYCLES] = METRIC_CYCLES,
	[AMOUNT_INSTRUCTIONS] = METRIC_INSTRUCTIONS,
	[AMOUNT_CPU_SECONDS] = METRIC_CPU_SECONDS,
	[AMOUNT_SOCKET_BYTES] = METRIC_SOCKET_DRAM_BYTES,
	[AMOUNT_DDR_BYTES] = METRIC_DDR_BYTES,
	[AMOUNT_HBM_BYTES] = METRIC_HBM_BYTES,
	[AMOUNT_OTHERS_CPU_SECONDS] = METRIC_OTHERS_CPU_SECONDS,
	[AMOUNT_PACKAGE_JOULES] = METRIC_PACKAGE_JOULES,
	[AMOUNT_DRAM_JOULES] = METRIC_DRAM_JOULES,
};

enum metric amount_metric(enum amount amount)
{
	return metric_of[amount];
}

void amounts_merge(struct amounts *amounts, const struct amounts *part)
{
	for (int amount = 0; amount < AMOUNT_COUNT; amount++)
		total_merge(&amounts->of[amount], &part->of[amount]);
}

/*
 * If one of the two was counted for less of the time, mark it as a lower bound, so that their ratio
 * becomes a bound too.
 */
static void bound_the_lesser(struct figure *flops, struct figure *bytes)
{
	struct figure *lesser = flops->coverage < bytes->coverage ? flops : bytes;

	if (fabs(flops->coverage - bytes->coverage) > SAME_COVERAGE && !lesser->bound)
		lesser->bound = BOUND_LOWER;
}

struct figure intensity_of(const struct figure *flops, const struct figure *bytes)
{
	struct figure dividend = *flops, divisor = *bytes;

	if (figure_known(flops) && figure_known(bytes))
		bound_the_lesser(&dividend, &divisor);
	return figure_ratio(&dividend, &divisor);
}

void amounts_pair(struct amounts *amounts)
{
	struct figure flops = total_figure(&amounts->of[AMOUNT_FLOPS]);
	struct figure bytes = total_figure(&amounts->of[AMOUNT_BYTES]);
	double weight = amounts->of[AMOUNT_CPU_SECONDS].weight;

	if (!figure_known(&flops))
		bytes = flops;
	else if (!figure_known(&bytes))
		flops = bytes;
	else
		bound_the_lesser(&flops, &bytes);
	total_add(&amounts->of[AMOUNT_PAIRED_FLOPS], &flops, weight);
	total_add(&amounts->of[AMOUNT_PAIRED_BYTES], &bytes, weight);
}

struct figure time_figure(double seconds, bool simulated)
{
	return simulated ? *why(WHY_SIMULATED) : figure_measured(seconds, "clocks");
}

void metrics_set_rates(struct metrics *metrics, const struct figure *seconds)
{
	struct figure *of = metrics->of;

	of[METRIC_DRAM_BYTES_PER_SECOND] = figure_ratio(&of[METRIC_DRAM_BYTES], seconds);
	of[METRIC_FLOPS_PER_SECOND] = figure_ratio(&of[METRIC_FLOPS], seconds);
	of[METRIC_ARITHMETIC_INTENSITY] = intensity_of(&of[METRIC_FLOPS], &of[METRIC_DRAM_BYTES]);
}

static struct figure paired_intensity(const struct amounts *amounts, double coverage)
{
	struct figure flops = total_figure(&amounts->of[AMOUNT_PAIRED_FLOPS]);
	struct figure bytes = total_figure(&amounts->of[AMOUNT_PAIRED_BYTES]);
	struct figure intensity = figure_ratio(&flops, &bytes);

	figure_cover(&intensity, coverage, why(WHY_MISSING_RANKS));
	return figure_known(&flops) ? intensity : *why(WHY_NO_COMMON_NODE);
}

void metrics_from_amounts(struct metrics *metrics, const struct amounts *amounts,
			  const struct figure *seconds, double coverage)
{
	struct figure *of = metrics->of;

	for (size_t amount = 0; amount < ARRAY_SIZE(metric_of); amount++) {
		of[metric_of[amount]] = total_figure(&amounts->of[amount]);
		figure_cover(&of[metric_of[amount]], coverage, why(WHY_MISSING_RANKS));
		if (of[metric_of[amount]].error > ROUGH_SHARE * of[metric_of[amount]].value)
			figure_explain(&of[metric_of[amount]], why(WHY_ROUGH));
	}
	metrics_set_rates(metrics, seconds);
	if (figure_known(&of[METRIC_ARITHMETIC_INTENSITY]) &&
	    !total_is_empty(&amounts->of[AMOUNT_PAIRED_FLOPS]))
		of[METRIC_ARITHMETIC_INTENSITY] = paired_intensity(amounts, coverage);
	of[METRIC_INSTRUCTIONS_PER_CYCLE] =
		figure_ratio(&of[METRIC_INSTRUCTIONS], &of[METRIC_CYCLES]);
	of[METRIC_HBM_BYTES_PER_SECOND] = figure_ratio(&of[METRIC_HBM_BYTES], seconds);
	of[METRIC_ENERGY_JOULES] =
		figure_known(&of[METRIC_DRAM_JOULES])
			? figure_sum(&of[METRIC_PACKAGE_JOULES], &of[METRIC_DRAM_JOULES])
			: of[METRIC_PACKAGE_JOULES];
	of[METRIC_POWER_WATTS] = figure_ratio(&of[METRIC_ENERGY_JOULES], seconds);
}

static const enum metric byte_metrics[] = {
	METRIC_DRAM_BYTES,
	METRIC_DRAM_READ_BYTES,
	METRIC_DRAM_WRITE_BYTES,
};

/* A simulated run counts all the time, so it is better than an estimate from bursts. */
bool figure_lacks_count(const struct figure *figure)
{
	return !figure_known(figure) || figure->has_error;
}

bool metrics_lack_counts(const struct metrics *metrics)
{
	return figure_lacks_count(&metrics->of[METRIC_DRAM_BYTES]) ||
	       figure_lacks_count(&metrics->of[METRIC_FLOPS]);
}

/*
 * Replaces an unavailable figure with the simulated one, and keeps the reason why it was
 * unavailable.
 */
static void fill_in(struct figure *figure, const struct figure *simulated)
{
	struct figure missing = *figure;

	if (!figure_lacks_count(figure) || !figure_known(simulated))
		return;
	*figure = *simulated;
	if (!figure_known(&missing))
		figure_explain(figure, &missing);
}

void metrics_fill_in(struct metrics *metrics, const struct metrics *simulated, double seconds)
{
	struct figure time = time_figure(seconds, false), *of = metrics->of;

	if (!metrics_lack_counts(metrics))
		return;
	if (figure_lacks_count(&of[METRIC_DRAM_BYTES])) {
		FOR_EACH(metric, byte_metrics, ARRAY_SIZE(byte_metrics))
			fill_in(&of[*metric], &simulated->of[*metric]);
		if (of[METRIC_DRAM_BYTES].quality == QUALITY_SIMULATED &&
		    !figure_known(&of[METRIC_PEAK_DRAM_BYTES_PER_SECOND]))
			of[METRIC_PEAK_DRAM_BYTES_PER_SECOND] = of[METRIC_PEAK_INTERVAL_SECONDS] =
				*why(WHY_NO_TIMELINE);
	}
	fill_in(&of[METRIC_FLOPS], &simulated->of[METRIC_FLOPS]);
	metrics_set_rates(metrics, &time);
}
