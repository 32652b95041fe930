/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/model/verdict.h"

static const struct {
	const char *name;
	const char *headline;
} kinds[VERDICT_KIND_COUNT] = {
	[VERDICT_UNKNOWN] = { "unknown", "No verdict" },
	[VERDICT_MEMORY] = { "memory", "Bound by memory bandwidth" },
	[VERDICT_COMPUTE] = { "compute", "Bound by compute" },
	[VERDICT_COMMUNICATION] = { "communication", "Bound by communication" },
	[VERDICT_IMBALANCE] = { "imbalance", "Bound by imbalance" },
	[VERDICT_SERIAL] = { "serial", "Bound by serial code" },
	[VERDICT_NONE] = { "none", "Bound by none of the usual limits" },
};

const char *verdict_name(enum verdict_kind kind)
{
	return kinds[kind].name;
}

const char *verdict_headline(enum verdict_kind kind)
{
	return kinds[kind].headline;
}
