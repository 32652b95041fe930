/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/api/source.h"

/* Misuse of the region API, and limits that were reached. Each kind is one warning. */

enum region_warning {
	WARNING_NO_NAME,
	WARNING_LONG_NAME,
	WARNING_TOO_MANY_NAMES,
	WARNING_TOO_DEEP,
	WARNING_NEVER_BEGUN,
	WARNING_NEVER_ENDED,
	WARNING_TOO_MANY_OPENMP,
	WARNING_COUNT,
};

/* The warning quotes the first name that caused it. Safe in any thread. */
void region_warn(enum region_warning warning, const char *name, size_t length);

void region_warnings_describe(struct totals *totals);
