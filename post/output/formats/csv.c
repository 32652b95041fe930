/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/format.h"

static void print_csv(FILE *out, const struct report *report, struct arena *arena)
{
	struct table table = view_table(report->view ?: &job_view, report, arena);

	table_print_csv(out, &table);
}

const struct format format_csv = { "csv", ".csv", .takes_view = true, .print = print_csv };
