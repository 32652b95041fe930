/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/comparison.h"

/* There is at least one run. */
struct side side_of(const struct report *runs, size_t count);

struct comparison comparison_of(struct side a, struct side b, struct arena *arena);

/* 1 if a rise in the metric is for the worse, -1 if a fall is, and 0 if neither is. */
int metric_worsens_by(enum metric metric);
