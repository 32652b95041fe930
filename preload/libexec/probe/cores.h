/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/* What each thread counts. Each cores_plan_*() schedules its events and writes its finding. */

void cores_find_kinds(struct probe *probe);

void cores_plan_cycles(struct probe *probe);
void cores_plan_flops(struct probe *probe);
/* Fills from DRAM, in the place of memory controllers that cannot be read. */
void cores_plan_estimate(struct probe *probe);
/* The same beside the controllers, to share out their count, unless that starts multiplexing. */
void cores_plan_spare_fills(struct probe *probe);

/* Once all events are scheduled. */
void cores_judge_multiplexing(struct probe *probe);
