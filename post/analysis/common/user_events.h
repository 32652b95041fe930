/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/sums.h"
#include "post/util/map.h"

struct model;

/* The total of one event of DRAMTALLY_EVENTS. These are kept in maps, by event_key(). */
struct event_total {
	const char *name;
	bool of_sockets;
	struct total total;
};

uint64_t event_key(const char *name, bool of_sockets);
struct total *event_total_in(struct map *events, const char *name, bool of_sockets,
			     struct arena *arena);
void event_totals_merge(struct map *events, const struct map *part, struct arena *arena);

/* From a map of struct event_total: a figure for each of the model's events. */
struct figure *events_figures(struct model *model, const struct map *events, bool of_sockets);
