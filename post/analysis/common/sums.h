/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/figure.h"
#include "preload/common/dump/counts.h"

/*
 * A sum of figures, some of which may be missing. Each stands for some time, its weight, and the
 * sum's coverage is the part of that time that was seen. A zeroed struct is empty.
 */
struct total {
	struct figure figure;
	double weight;
	double covered;
	double widest_gap; /* the most that any one figure missed, whose reason is the sum's */
};

void total_add(struct total *total, const struct figure *figure, double weight);
void total_merge(struct total *total, const struct total *part);
bool total_is_empty(const struct total *total);
struct figure total_figure(const struct total *total);

/* Weighted counts of one thing, and how their events fared. Small, as each thread has several. */
struct tally {
	double value;
	float counted_seconds;
	float missed_seconds;
	enum fault fault;
	bool scaled;
};

/* The schedule of an event that counts it; the weight is for one of several that run at once. */
void tally_add_schedule(struct tally *tally, const struct dump_schedule *schedule, double weight);

/* A fault is never a count: it gives a partial or an unavailable figure, with its reason. */
struct figure tally_figure(const struct tally *tally, const struct figure *origin);

/* Whether so little was missed, through no fault, that it is only the time taken to open events. */
bool tally_is_whole(const struct tally *tally);
