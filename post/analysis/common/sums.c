/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/common/sums.h"

#include "post/model/reasons.h"

bool total_is_empty(const struct total *total)
{
	return !figure_known(&total->figure) && !total->figure.reason;
}

void total_add(struct total *total, const struct figure *figure, double weight)
{
	total_merge(total, &(struct total){ *figure, weight,
					    figure_known(figure) ? weight * figure->coverage : 0 });
}

/*
 * Gives the sum the reason of the part that missed the most time. An estimated or simulated sum
 * keeps its reason, which matters more.
 */
static void blame_widest_gap(struct total *total, const struct total *part)
{
	double gap = part->widest_gap ?: part->weight - part->covered;

	if (gap <= total->widest_gap)
		return;
	total->widest_gap = gap;
	if (total->figure.quality >= QUALITY_SCALED && part->figure.reason) {
		total->figure.reason = NULL;
		figure_explain(&total->figure, &part->figure);
	}
}

void total_merge(struct total *total, const struct total *part)
{
	bool known = figure_known(&total->figure), part_known = figure_known(&part->figure);

	if (known && part_known) {
		total->figure = figure_sum(&total->figure, &part->figure);
	} else if (known) {
		if (part->weight > 0)
			figure_explain(&total->figure, &part->figure);
	} else if (part_known) {
		struct figure missing = total->figure;

		total->figure = part->figure;
		if (total->weight > 0 && total->figure.quality >= QUALITY_SCALED)
			total->figure.reason = NULL;
		if (total->weight > 0)
			figure_explain(&total->figure, &missing);
	} else if (total_is_empty(total) || part->weight > total->weight) {
		total->figure = part->figure;
	}
	blame_widest_gap(total, part);
	total->weight += part->weight;
	total->covered += part->covered;
}

struct figure total_figure(const struct total *total)
{
	struct figure figure = total->figure;

	if (total_is_empty(total))
		return *why(WHY_NOT_COUNTED);
	/* "At least 0" says nothing, and most likely means that the event does not work here. */
	if (figure.quality == QUALITY_ESTIMATED && figure.bound == BOUND_LOWER && figure.value == 0)
		return *why(WHY_NO_FILLS);
	if (!figure_known(&figure) || total->weight <= 0)
		return figure;
	figure.coverage = 1;
	figure_cover(&figure, total->covered / total->weight, why(WHY_NOT_COUNTED));
	return figure.coverage > 0 ? figure
				   : figure_missing(figure.reason, figure.cause, figure.fix);
}

/* A thread may run this long, or this part of its time, before its events are open. */
#define OPENING_SECONDS 0.005
#define OPENING_SHARE 0.01
/* Less than this is lost in the simulator's own accuracy. */
#define UNTRANSLATED_SHARE 0.001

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
	if (tally->fault == FAULT_UNTRANSLATED)
		return tally->missed_seconds <= UNTRANSLATED_SHARE * tally->counted_seconds;
	if (tally->fault && tally->fault != FAULT_NO_BURST)
		return tally->missed_seconds == 0 && tally->counted_seconds > 0;
	return tally->missed_seconds <=
	       MAX(OPENING_SECONDS, OPENING_SHARE * tally->counted_seconds);
}

struct figure tally_figure(const struct tally *tally, const struct figure *origin)
{
	struct figure figure = figure_with_value(origin, tally->value);
	double seconds = (double)tally->counted_seconds + tally->missed_seconds;

	figure.error = tally->error;
	if (!figure_known(&figure) || (figure.quality == QUALITY_SIMULATED && !tally->fault))
		return figure;
	if (tally->counted_seconds <= 0)
		return *why_fault(tally->fault);
	if (tally->scaled)
		figure.quality = MIN(figure.quality, QUALITY_SCALED);
	if (!tally_is_whole(tally))
		figure_cover(&figure, tally->counted_seconds / seconds, why_fault(tally->fault));
	return figure;
}
