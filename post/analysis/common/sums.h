/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/figure.h"
#include "preload/common/dump/counts.h"

/*
 * Two kinds of sum. A tally adds raw counts of one origin, and becomes a figure. A total adds
 * figures, which may differ in quality or be missing.
 */

/*
 * A sum of figures, some of which may be missing. Each stands for some time, its weight, and the
 * sum's coverage is the part of that time that was seen. A zeroed struct is empty.
 */
struct total {
	struct figure figure;
	double weight;
	double covered;
	/* the most time that any one part missed; the sum has that part's reason */
	double widest_gap;
};

void total_add(struct total *total, const struct figure *figure, double weight);
void total_merge(struct total *total, const struct total *part);
bool total_is_empty(const struct total *total);
struct figure total_figure(const struct total *total);

/*
 * The weighted counts of one derived event, and for how long it was counted. Each thread has
 * several, so it is kept small.
 */
struct tally {
	double value;
	float error; /* of an estimate */
	float counted_seconds;
	float missed_seconds;
	enum fault fault : 8;
	bool scaled;
};

/* Adds the times of one event or group. The weight is 1/n if n of them run at once. */
void tally_add_schedule(struct tally *tally, const struct dump_schedule *schedule, double weight);

/*
 * Time lost to a fault is not taken for a count of 0. It makes the figure partial or unavailable,
 * with a reason.
 */
struct figure tally_figure(const struct tally *tally, const struct figure *origin);

/* True if there was no fault, and no more time was missed than it takes to open the events. */
bool tally_is_whole(const struct tally *tally);
