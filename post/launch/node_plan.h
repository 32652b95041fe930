/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/plan/plan.h"

/* Asks the probe about this node. Each returns 0, or says what went wrong and returns 1. */

/* The plan that a job would follow, with these DRAMTALLY_EVENTS (NULL for none). */
int node_plan_get(struct plan *plan, const char *events, struct arena *arena);

/* Lines of "NAME<tab>thread or socket<tab>DESCRIPTION". */
int node_list_events(char **lines, struct arena *arena);

/* The text of "check --bundle". */
int node_make_bundle(char **text, struct arena *arena);
