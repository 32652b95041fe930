/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/sums.h"
#include "post/model/metric.h"
#include "preload/common/dump/counts.h"

/* The metrics that add up. */
enum amount {
	AMOUNT_BYTES,
	AMOUNT_READ_BYTES,
	AMOUNT_WRITE_BYTES,
	AMOUNT_FLOPS,
	AMOUNT_CYCLES,
	AMOUNT_INSTRUCTIONS,
	AMOUNT_CPU_SECONDS,
	AMOUNT_SOCKET_BYTES,
	AMOUNT_DDR_BYTES,
	AMOUNT_HBM_BYTES,
	AMOUNT_OTHERS_CPU_SECONDS,
	AMOUNT_PACKAGE_JOULES,
	AMOUNT_DRAM_JOULES,
	/* The FLOPs and bytes of only the nodes that counted both, which give the intensity. */
	AMOUNT_PAIRED_FLOPS,
	AMOUNT_PAIRED_BYTES,
	AMOUNT_COUNT,
};

struct amounts {
	struct total of[AMOUNT_COUNT];
};

/* The metric of an amount other than the two paired ones. */
enum metric amount_metric(enum amount amount);

void amounts_merge(struct amounts *amounts, const struct amounts *part);
/* Sets the two paired amounts, once one node's FLOPs and bytes are in. */
void amounts_pair(struct amounts *amounts);

/* FLOPs / bytes. It is marked as a bound if the two differ in coverage. */
struct figure intensity_of(const struct figure *flops, const struct figure *bytes);

/* A time as a figure. It is unavailable in a simulated run, whose times mean nothing. */
struct figure time_figure(double seconds, bool simulated);

/*
 * Sets the amounts' metrics, and the rates and ratios that follow from them. The coverage is the
 * share of the ranks that left a record.
 */
void metrics_from_amounts(struct metrics *metrics, const struct amounts *amounts,
			  const struct figure *seconds, double coverage);
/* Sets the rates and the intensity anew from the bytes and FLOPs. */
void metrics_set_rates(struct metrics *metrics, const struct figure *seconds);

/* Whether a simulated run would give a better figure; and that of the bytes or the FLOPs. */
bool figure_lacks_count(const struct figure *figure);
bool metrics_lack_counts(const struct metrics *metrics);

/* Takes whichever of the two is lacking from a simulated run, with rates over the seconds. */
void metrics_fill_in(struct metrics *metrics, const struct metrics *simulated, double seconds);
