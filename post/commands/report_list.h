/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/dumps/runs.h"
#include "post/output/format.h"

/* "report --list": the newest so many of the runs, in text, JSON or CSV. */
void report_list(FILE *out, struct stored_runs runs, size_t most, const struct format *format,
		 struct arena *arena);
