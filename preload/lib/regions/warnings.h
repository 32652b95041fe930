/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/api/source.h"

/* Misuse of the region API, and limits that were reached. Each kind is one warning. */

enum region_trouble {
	TROUBLE_NO_NAME,
	TROUBLE_LONG_NAME,
	TROUBLE_TOO_MANY_NAMES,
	TROUBLE_TOO_DEEP,
	TROUBLE_NEVER_BEGUN,
	TROUBLE_NEVER_ENDED,
	TROUBLE_TOO_MANY_OPENMP,
	TROUBLE_COUNT,
};

/* The warning quotes the first name that caused it. Safe in any thread. */
void trouble_report(enum region_trouble trouble, const char *name, size_t length);

void troubles_describe(struct totals *totals);
