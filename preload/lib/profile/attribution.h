/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/profile/count_ring.h"

/*
 * Gives the counts between a group's samples to functions.
 *
 * An interval with the same function at both ends is that function's. One with two different ones
 * holds some of each. Given whole to the later, it would make a light function that follows a heavy
 * one look heavy. So it is divided as their rates are in the intervals before and after it, or in
 * halves if those are mixed too.
 */

struct code_place {
	struct dump_code_address code;
	enum profile_entry_kind kind;
};

/* For one group of one thread. Zeroed, it has seen no sample. */
struct attribution {
	bool has_sample;
	bool has_rates;		      /* of the earlier function if is_mixed, else of the latest */
	bool is_mixed;		      /* the last interval was, and awaits the next */
	struct code_place earlier;    /* at that interval's start */
	struct code_place latest;     /* and at its end */
	double counts[SAMPLED_COUNT]; /* in it */
	double rates[SAMPLED_COUNT];
};

/* The entry is that of the interval's end. Whatever is settled goes to profile_add(). */
void attribution_add(struct attribution *attribution, const struct dump_profile_entry *entry,
		     const struct count_interval *interval);

/* No further sample will come. */
void attribution_finish(struct attribution *attribution);
