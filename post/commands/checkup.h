/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/figure.h"
#include "preload/common/base/arena.h"

/* What "dramtally check" has found on this node. */
struct checkup {
	struct arena *arena;
	const char *host;
	struct plan plan;
	double coverage[SUBJECT_COUNT];
};

/* The figure that a run would get for this subject, with NAN for its value. */
struct figure checkup_figure(const struct checkup *checkup, enum subject subject);
struct figure checkup_figure_of(const struct plan_capability *capability, double coverage);
bool checkup_sockets_count(const struct checkup *checkup, enum event_role role);
