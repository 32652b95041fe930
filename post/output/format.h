/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/report.h"
#include "post/output/table.h"

/* A value of --by: one table, which every format prints. */
struct view {
	const char *name;
	const char *key; /* of its array in JSON */
	const char *title;
	struct table (*table)(const struct report *report, struct arena *arena);
	const char *if_empty; /* why it can be, and what to do then */
};

extern const struct view job_view, metric_view, step_view, node_view, socket_view, channel_view,
	rank_view, thread_view, region_view, function_view, call_view, event_view, time_view,
	finding_view, line_view, loop_view, caller_view, wait_view, call_site_view, level_view;

/* Only its first rows, if it is the view that was asked for with --top. */
static inline struct table view_table(const struct view *view, const struct report *report,
				      struct arena *arena)
{
	struct table table = view->table(report, arena);

	if (view == report->view && report->top)
		table.count = MIN(table.count, report->top);
	return table;
}

/* A value of --format. */
struct format {
	const char *name;
	const char *extension; /* that chooses it, when -o is given alone */
	bool takes_view;
	/* Why this report cannot be put in this form, or NULL. May itself be NULL. */
	const char *(*obstacle)(const struct report *report, struct arena *arena);
	void (*print)(FILE *out, const struct report *report, struct arena *arena);
};

extern const struct format format_text, format_json, format_csv, format_html, format_svg,
	format_line, format_prometheus, format_folded;
