/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/amounts.h"
#include "post/analysis/common/sums.h"
#include "post/analysis/common/user_events.h"
#include "post/dumps/records.h"

/* How a plan turns the counts of a thread or a region into figures. */

enum meter_index {
	METER_FLOPS,
	METER_READ_BYTES,
	METER_WRITE_BYTES,
	METER_CYCLES,
	METER_INSTRUCTIONS,
	METER_FIRST_EVENT, /* those of DRAMTALLY_EVENTS follow */
};

/* One thing that is counted. The masks are over the plan's thread events and its groups. */
struct meter {
	const char *name; /* of a user's event */
	struct figure origin;
	uint64_t events;
	uint64_t groups;
	uint64_t blind_groups; /* of the same sets, for kinds of core that lack the event */
	double set_weight;     /* 1 / the number of sets */
};

struct scheme {
	const struct plan *plan; /* may be NULL */
	struct meter *meters;
	size_t meter_count;
	bool simulated;
};

/* The record's scheme: from the map, or made and put there. */
const struct scheme *scheme_of(const struct record *record, struct map *schemes,
			       struct arena *arena);

/* Adds the counts to a tally for each meter. */
void scheme_tally(const struct scheme *scheme, const struct dump_counts *counts,
		  struct tally *tallies);

/* Adds the tallies' figures, with this weight, to the amounts and to a map of events. */
void scheme_add_amounts(const struct scheme *scheme, const struct tally *tallies, double weight,
			struct amounts *amounts);
void scheme_add_events(const struct scheme *scheme, const struct tally *tallies, double weight,
		       struct map *events, struct arena *arena);
void scheme_add_event(const struct scheme *scheme, const struct tally *tallies, double weight,
		      const char *name, struct total *total);

bool plan_reads_controllers(const struct plan *plan);
