/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/figure.h"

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
