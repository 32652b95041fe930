/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/*
 * How a core's few counters serve more events than they can hold, while those of the FLOPs keep
 * theirs. Sums stand for the events that tell precision and width, and the rest share the spare
 * counters in turns. None of this is done on a hybrid processor.
 */

/* The FLOP events follow this mark. Puts the sums in their place, if that spares counters. */
void spares_prefer_sums(struct probe *probe, size_t mark);

/* Adds the estimate of the threads' writes, if the set of fills has one that counts. */
bool spares_plan_writes(struct probe *probe);

/* Adds the sums' parts, and local and remote reads. It comes after all other events. */
void spares_plan_glimpses(struct probe *probe);
