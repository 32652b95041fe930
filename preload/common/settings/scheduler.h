/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/job.h"

/*
 * Fills in the job's id and whatever else the scheduler's variables tell. The texts point into the
 * environment or the arena, and are NULL if the arena is full. Outside a scheduler it sets nothing,
 * and returns false.
 */
bool scheduler_describe_job(struct dump_job *job, struct arena *arena);
