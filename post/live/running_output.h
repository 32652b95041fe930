/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/live/running.h"
#include "post/output/table.h"

/* The level must outlive the table. */
struct table running_table(const struct running *running, const enum running_level *level);

/* Gauges for node_exporter's textfile collector (docs/admin/feeds.md). */
void running_print_prometheus(FILE *out, const struct running *running, struct arena *arena);
