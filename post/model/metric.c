/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/model/metric.h"

#define METRIC_ROW(id, name, unit, levels, label) { #name, UNIT_##unit, levels, label },

const struct metric_info metric_table[METRIC_COUNT] = { METRIC_LIST(METRIC_ROW) };
