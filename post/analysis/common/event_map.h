/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/amounts.h"
#include "post/analysis/common/sums.h"
#include "post/analysis/common/user_events.h"
#include "post/dumps/records.h"

/*
 * An event map says which of a plan's raw events add up to each derived event, such as FLOPs. It
 * turns the counts of a thread or a region into figures.
 */

enum derived_index {
	DERIVED_FLOPS,
	DERIVED_READ_BYTES,
	DERIVED_WRITE_BYTES,
	DERIVED_CYCLES,
	DERIVED_INSTRUCTIONS,
	DERIVED_FIRST_USER_EVENT, /* those of DRAMTALLY_EVENTS follow */
};

/*
 * A weighted sum of raw events. The masks have a bit for each of the plan's thread events, or
 * groups.
 */
struct derived_event {
	const char *name; /* of a user's event */
	struct figure origin;
	uint64_t events;
	uint64_t error_events;
	uint64_t groups;
	uint64_t blind_groups; /* the groups of the same sets that run on cores without the event */
	double set_weight;     /* 1 / the number of sets */
};

struct event_map {
	const struct plan *plan; /* may be NULL */
	struct derived_event *derived_events;
	size_t derived_count;
	bool simulated;
};

/* The event map of the record's plan. It is made on first use, and kept in event_maps. */
const struct event_map *event_map_of(const struct record *record, struct map *event_maps,
				     struct arena *arena);

/* Adds the counts to the tallies, of which there is one for each derived event. */
void event_map_tally(const struct event_map *event_map, const struct dump_counts *counts,
		     struct tally *tallies);

/* Adds the tallies' figures, with this weight, to the amounts and to a map of events. */
void event_map_add_amounts(const struct event_map *event_map, const struct tally *tallies,
			   double weight, struct amounts *amounts);
void event_map_add_events(const struct event_map *event_map, const struct tally *tallies,
			  double weight, struct map *events, struct arena *arena);
void event_map_add_event(const struct event_map *event_map, const struct tally *tallies,
			 double weight, const char *name, struct total *total);
