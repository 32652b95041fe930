/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/* Looks at the node and the tables, and opens nothing. */
void probe_start(struct probe *probe, bool with_site_tables, struct arena *arena);

/* Fills in the plan. The events are those of DRAMTALLY_EVENTS, or NULL. */
void probe_make_plan(struct probe *probe, const char *events);
