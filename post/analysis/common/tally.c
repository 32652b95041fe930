/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/common/tally.h"

#include "post/model/reasons.h"

/* A thread may run this long, or this part of its time, before its events are open. */
#define OPENING_SECONDS 0.005
#define OPENING_SHARE 0.01

void tally_add_schedule(struct tally *tally, const struct dump_schedule *schedule, double weight)
{
	float missed = (float)((double)schedule->missed_ns * 1e-9 * weight);

	tally->counted_seconds += (float)((double)schedule->counted_ns * 1e-9 * weight);
	if (schedule->fault && (!tally->fault || missed > tally->missed_seconds))
		tally->fault = schedule->fault;
	tally->missed_seconds += missed;
	tally->scaled |= schedule->running_ns < schedule->counted_ns;
}

bool tally_is_whole(const struct tally *tally)
{
	if (tally->fault)
		return tally->missed_seconds == 0 && tally->counted_seconds > 0;
	return tally->missed_seconds <=
	       MAX(OPENING_SECONDS, OPENING_SHARE * tally->counted_seconds);
}

struct figure tally_figure(const struct tally *tally, const struct figure *origin)
{
	struct figure figure = figure_with_value(origin, tally->value);
	double seconds = (double)tally->counted_seconds + tally->missed_seconds;

	if (figure.quality <= QUALITY_SIMULATED)
		return figure;
	if (tally->counted_seconds <= 0)
		return *why_fault(tally->fault);
	if (tally->scaled)
		figure.quality = MIN(figure.quality, QUALITY_SCALED);
	if (!tally_is_whole(tally))
		figure_cover(&figure, tally->counted_seconds / seconds, why_fault(tally->fault));
	return figure;
}
