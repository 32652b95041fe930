/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/page/sections.h"
#include "post/output/phrases.h"
#include "preload/common/support/alloc.h"

static const char *svg_obstacle(const struct report *report, struct arena *arena)
{
	const struct figure *intensity = &report->model->metrics.of[METRIC_ARITHMETIC_INTENSITY];

	if (!figure_known(intensity))
		return FORMAT(arena,
			      "a roofline needs the job's intensity, which is unavailable. %s %s",
			      figure_cause(intensity, arena) ?: "",
			      phrase_quoted(intensity->fix ?: "", arena));
	if (intensity->value <= 0)
		return "the job did no FLOPs, so it has no place on a roofline; --format html shows the rest";
	return NULL;
}

static void print_svg(FILE *out, const struct report *report, struct arena *arena)
{
	page_roofline_file(&(struct page){ out, report, report->model, arena });
}

const struct format format_svg = { "svg", ".svg", .obstacle = svg_obstacle, .print = print_svg };
