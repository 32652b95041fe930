/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/views/cells.h"

#include <math.h>

void row_metrics(struct row *row, const struct metrics *metrics, enum level level,
		 const char *const headings[METRIC_COUNT])
{
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		const struct metric_info *info = &metric_table[metric];

		/* The intensity's unit is its heading. */
		if (info->levels & level)
			row_figure(row, info->name, headings[metric],
				   info->unit == UNIT_INTENSITY ? UNIT_RATIO : info->unit,
				   &metrics->of[metric]);
	}
}

static void row_roof(struct row *row, const char *key, const char *heading, enum unit unit,
		     const struct figure *figure)
{
	row_figure(row, key, heading, unit, figure)->group = "roofs";
}

void row_roofs(struct row *row, const struct roof_set *roofs)
{
	row_roof(row, roof_table[ROOF_BANDWIDTH].name, NULL, UNIT_BYTES_PER_SECOND,
		 &roofs->of[ROOF_BANDWIDTH]);
	row_roof(row, "compute_flops_per_second", NULL, UNIT_FLOPS_PER_SECOND, &roofs->compute);
	row_roof(row, "bandwidth_share", "Of GB/s roof", UNIT_SHARE, &roofs->bandwidth_share);
	row_roof(row, "compute_share", NULL, UNIT_SHARE, &roofs->compute_share);
}

void row_event(struct row *row, const struct model_event *event, const struct figure *count)
{
	row_figure(row, event->name, event->name, UNIT_COUNT, count)->group = "events";
}

void row_origin(struct row *row, const struct figure *figure)
{
	bool known = figure_known(figure);

	row_text(row, NULL, "Quality", figure_quality(figure, &row->arena));
	row_text(row, "quality", NULL, quality_name(figure->quality));
	row_text(row, "source", NULL, figure->source);
	row_number(row, "coverage", NULL, UNIT_SHARE, known ? figure->coverage : 0);
	row_text(row, "bound", NULL, known ? bound_name(figure->bound) : NULL);
	row_text(row, "reason", "Reason", figure->reason);
	row_text(row, "cause", NULL, figure->cause);
	row_text(row, "fix", NULL, figure->fix);
}

double index_or_missing(int64_t index)
{
	return index < 0 ? NAN : (double)index;
}

void row_source(struct row *row, const char *file, unsigned int line)
{
	row_text(row, "file", NULL, text_or_missing(file));
	row_number(row, "line", NULL, UNIT_INDEX, line ? (double)line : NAN);
}

void row_place(struct row *row, const char *heading, const struct place *place)
{
	row_text(row, NULL, heading, place->function ? place_label(place, &row->arena) : NULL);
	row_text(row, "function", NULL, place->function);
	row_source(row, place->file, place->line);
}

double mean_bytes_sent(const struct model_call *call)
{
	return call->bytes_known && call->bytes ? (double)call->bytes / (double)call->count : NAN;
}

double sampling_error(const struct row *row, double share)
{
	const struct model_profile *profile = report_of_row(row)->model->profile;

	return profile ? profile_share_error(profile, share) : NAN;
}
