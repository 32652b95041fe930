/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/model/metric.h"

#include <errno.h>

#include "preload/common/base/text.h"

#define METRIC_ROW(id, name, unit, levels, label) { #name, UNIT_##unit, levels, label },

const struct metric_info metric_table[METRIC_COUNT] = { METRIC_LIST(METRIC_ROW) };

int metric_by_name(const char *name)
{
	for (int metric = 0; metric < METRIC_COUNT; metric++)
		if (text_equal(metric_table[metric].name, name))
			return metric;
	return -ENOENT;
}
