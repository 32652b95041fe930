/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/dumps/records.h"

/* Counts each stretch of each domain's time once, however many processes read it. */

/* A difference in time below this is ignored, as a reader can take that long to wake up. */
#define SLIVER_SECONDS 0.05

/* How much of a read period counts. */
struct portion {
	double of_traffic;
	double of_time;
	double of_busy_time;
};

/* One timeline frame of a reading. Its span is never empty. */
struct slice {
	struct span span;
	double bytes;
	const struct dump_traffic *traffic;
};

/* One process's read period of one domain, and how much of it counts. */
struct reading {
	const struct record *record;
	const struct dump_read_period *read_period;
	const struct plan_domain *domain;
	struct span whole;
	struct span span; /* what no earlier reading covers */
	struct portion portion;
	struct slice *slices; /* of the whole, in order */
	size_t slice_count;
};

struct domain_readings {
	uint32_t socket;
	uint32_t cpu;
	const struct plan_domain *domain; /* as the first plan has it */
	struct reading *readings;	  /* in order of time */
	struct spans spans;		  /* one for each of those */
	enum fault fault;		  /* of a read period that counted nothing */
};

/* Every domain of the records' plans, by socket, even if nobody read it. Returns how many. */
size_t read_periods_resolve(const struct records *records, struct domain_readings **domains);

/* The part of a reading that falls within the windows, which are some of all_windows. */
struct portion reading_within(const struct reading *reading, const struct spans *windows,
			      const struct spans *all_windows);
