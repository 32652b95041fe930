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
	rank_view, thread_view, region_view, function_view, call_view, event_view, time_view;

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
	format_line, format_prometheus;
