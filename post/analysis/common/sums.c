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

/* Why a figure is estimated or simulated matters more than why it is partial. */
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
	/* "At least 0" says nothing, and most likely the event does not work here. */
	if (figure.quality == QUALITY_ESTIMATED && figure.bound == BOUND_LOWER && figure.value == 0)
		return *why(WHY_NO_FILLS);
	if (!figure_known(&figure) || total->weight <= 0)
		return figure;
	figure.coverage = 1;
	figure_cover(&figure, total->covered / total->weight, why(WHY_NOT_COUNTED));
	return figure.coverage > 0 ? figure
				   : figure_missing(figure.reason, figure.cause, figure.fix);
}
