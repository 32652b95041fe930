/* SPDX-License-Identifier: BSD-3-Clause */
/* Which level of memory each function uses. */
#include "post/model/levels.h"
#include "post/output/views/cells.h"
#include "post/util/map.h"

static bool has_times(const struct model *model)
{
	return model->function_count && !isnan(model->functions->seconds);
}

/* Without samples there are no times, and people get the bytes in place of the rates. */
static void row_level(struct row *row, const struct model_function *function, int level)
{
	const struct report *report = report_of_row(row);
	struct level_traffic traffic = level_traffic(report->model, function, report->roofs, level);
	const char *name = memory_levels[level].name, *key = memory_levels[level].key;
	bool has_rates = has_times(report->model);

	row_figure(row, FORMAT(&row->arena, "%s_bytes", key), has_rates ? NULL : name, UNIT_BYTES,
		   &traffic.bytes);
	row_figure(row, FORMAT(&row->arena, "%s_bytes_per_second", key), has_rates ? name : NULL,
		   UNIT_BYTES_PER_SECOND, &traffic.bytes_per_second);
	row_number(row, FORMAT(&row->arena, "%s_roof_share", key), NULL, UNIT_SHARE,
		   traffic.share_of_roof);
}

static void fill_levels(struct row *row, const void *item)
{
	static const struct model_function none;
	const struct model_function *function =
		*(const struct model_function *const *)item ?: &none;
	const struct report *report = report_of_row(row);
	int nearest = level_nearest_roof(report->model, function, report->roofs, CACHE_L1);

	row_text(row, "name", "Function", function->name);
	row_text(row, "object", NULL, text_or_missing(function->object));
	row_number(row, "time_share", "Share", UNIT_SHARE,
		   figure_value(&function->metrics.of[METRIC_TIME_SHARE]));
	for (int level = 0; level < MEMORY_LEVELS; level++)
		row_level(row, function, level);
	row_text(row, "level", "Level", nearest < 0 ? NULL : memory_levels[nearest].name);
	row_number(row, "roof_share", "Of roof", UNIT_SHARE,
		   nearest < 0 ? NAN
			       : level_traffic(report->model, function, report->roofs, nearest)
					 .share_of_roof);
}

static int by_falling_accesses(const void *left, const void *right)
{
	const struct model_function *a = *(const struct model_function *const *)left;
	const struct model_function *b = *(const struct model_function *const *)right;

	return ORDER(b->cache_bytes[CACHE_L1].value, a->cache_bytes[CACHE_L1].value) ?: ORDER(a, b);
}

static struct table level_table(const struct report *report, struct arena *arena)
{
	const struct model_function **functions = NULL;
	size_t count = 0;

	FOR_EACH(function, report->model->functions, report->model->function_count)
		if (figure_value(&function->cache_bytes[CACHE_L1]) > 0 && function->seconds != 0 &&
		    !function->waiting)
			*APPEND(arena, functions, count) = function;
	if (!has_times(report->model))
		SORT(functions, count, by_falling_accesses);
	return VIEW_TABLE(functions, count, fill_levels, report, 1);
}

const struct view level_view = {
	"level", "levels", "Levels of memory", level_table,
	"The caches' traffic was not counted. That takes 'dramtally run --estimate' where counters give no bytes, or a run under 'dramtally simulate', on x86-64."
};
