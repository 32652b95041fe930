/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/*
 * Plans what each thread counts. Each cores_plan_*() schedules its events, and sets its capability
 * in the plan. Where the counters count nothing at all, the events are kept though the capabilities
 * say so: they cost nothing, and the report has them if they count after all.
 */

void cores_find_kinds(struct probe *probe);

void cores_plan_cycles(struct probe *probe);
void cores_plan_flops(struct probe *probe);
/* Each thread's reads from DRAM. This one sets no capability. */
void cores_plan_fills(struct probe *probe);
/* After that, where the memory controllers cannot be read: the fills take their place. */
void cores_plan_estimate(struct probe *probe);
/*
 * Fills as well as the memory controllers, to share out a socket's count. They are left out if they
 * would cause multiplexing.
 */
void cores_plan_spare_fills(struct probe *probe);

/*
 * Marks the capabilities as scaled if the events are multiplexed. Call it once all events are
 * scheduled.
 */
void cores_judge_multiplexing(struct probe *probe);
