/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/plan/plan.h"
#include "preload/common/plan/simulator_protocol.h"

/* The plan of a run whose counts come from one of the simulator's engines. */

/* In the order of enum simulator_counter. */
extern struct plan_event simulated_events[COUNTER_COUNT];

void simulated_plan_make(struct plan *plan, uint64_t cache_bytes, const char *flops_source,
			 struct arena *arena);

/* Such as "1.5 MiB cache model". */
const char *name_cache_model(uint64_t bytes, struct arena *arena);
