/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/* What each thread counts. Each cores_plan_*() schedules its events and writes its finding. */

void cores_find_kinds(struct probe *probe);

/* The first of the processor's FLOP or fill sets that is for this kind of core, or NULL. */
const struct section *cores_find_set(const struct probe *probe, const struct core_kind *kind,
				     enum section_kind wanted);
/* 0, or -EILSEQ if neither the table's terms nor its name give a code here. */
int cores_encode(const struct core_kind *kind, const struct table_event *entry,
		 struct plan_event *event);

void cores_plan_cycles(struct probe *probe);
void cores_plan_flops(struct probe *probe);
/* Fills from DRAM, in the place of memory controllers that cannot be read. */
void cores_plan_estimate(struct probe *probe);
/* The same beside the controllers, to share out their count, unless that starts multiplexing. */
void cores_plan_spare_fills(struct probe *probe);

/* Once all events are scheduled. */
void cores_judge_multiplexing(struct probe *probe);
