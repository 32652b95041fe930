/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/job.h"

/*
 * Sets what the scheduler's variables tell, and the id. Its texts point into the environment or
 * the arena, and are NULL if that is full. False, with nothing set, outside a scheduler.
 */
bool scheduler_describe_job(struct dump_job *job, struct arena *arena);
