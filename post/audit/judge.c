/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/audit/judge.h"

#include "preload/common/support/alloc.h"

/*
 * The errors allowed. Multiplexing makes FLOPs inexact. Page tables, coherence directories and data
 * that stays in the cache make bytes more so. What makes an event a mere bound, such as speculation
 * or devices' traffic, is not in the kernels.
 */
#define FLOPS_TOLERANCE 0.05
#define BYTES_TOLERANCE 0.15
#define ESTIMATE_TOLERANCE 0.25
#define FILLS_RATIO_MIN 0.05
/* Where an access of half a line is taken for a whole one. */
#define UPPER_BOUND_FACTOR 2

#define CHANNEL_TOLERANCE 0.2
#define SILENT_SHARE 0.01
#define WHOLE_COVERAGE 0.95

const char *audit_result_name(enum audit_result result)
{
	static const char *const names[] = { "passed", "failed", "unclear" };

	return names[result];
}

enum audit_result audit_judge(enum audit_subject subject, const struct figure *counted,
			      double expected, bool counts_others)
{
	bool is_estimate = counted->quality == QUALITY_ESTIMATED;
	double ratio = figure_value(counted) / expected, low, high;

	if (isnan(ratio) || counted->coverage < WHOLE_COVERAGE)
		return AUDIT_UNCLEAR;
	if (subject == AUDIT_FLOPS) {
		high = 1 + (is_estimate ? ESTIMATE_TOLERANCE : FLOPS_TOLERANCE);
		low = 2 - high;
	} else {
		high = 1 + (is_estimate ? ESTIMATE_TOLERANCE : BYTES_TOLERANCE);
		high *= counted->bound == BOUND_UPPER ? UPPER_BOUND_FACTOR : 1;
		low = subject == AUDIT_FILLS ? FILLS_RATIO_MIN : 1 - BYTES_TOLERANCE;
	}
	if (ratio < low)
		return AUDIT_FAILED;
	return ratio <= high ? AUDIT_PASSED : counts_others ? AUDIT_UNCLEAR : AUDIT_FAILED;
}

static int by_falling_count(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a < b) - (a > b);
}

struct channel_standard audit_measure_channels(const double *counts, size_t count)
{
	AUTO_FREE double *sorted = must_have(calloc(count + 1, sizeof(*sorted)));
	size_t known = 0, live = 0;

	FOR_EACH(counted, counts, count)
		if (!isnan(*counted))
			sorted[known++] = *counted;
	qsort(sorted, known, sizeof(*sorted), by_falling_count);
	while (live < known && sorted[live] > SILENT_SHARE * sorted[0])
		live++;
	return (struct channel_standard){ sorted[live / 2], known, known - live, NAN };
}

/*
 * A channel without a memory module is silent too, and one with a smaller module is quiet. But then
 * the others carry the rest, and the socket's total is right. So a channel fails if the total is
 * nearer to being wrong by the channel's own error than to being right.
 */
enum audit_result audit_judge_channel(const struct channel_standard *standard, double counted)
{
	double error = counted / standard->median - 1;
	bool is_silent = error <= SILENT_SHARE - 1;
	double channels = (double)(standard->count - standard->silent + is_silent);
	double of_total = error / channels, excess = standard->ratio - 1;

	if (isnan(error))
		return AUDIT_UNCLEAR;
	if (fabs(error) <= CHANNEL_TOLERANCE)
		return AUDIT_PASSED;
	if (fabs(excess) <= BYTES_TOLERANCE)
		return excess / of_total > 0.5 ? AUDIT_FAILED : AUDIT_PASSED;
	/* The total is no help. But nobody leaves just one of many channels empty. */
	if (is_silent && standard->silent == 1 && standard->count >= 4)
		return AUDIT_FAILED;
	return standard->is_even && excess < 0 && error < 0 ? AUDIT_FAILED : AUDIT_UNCLEAR;
}
