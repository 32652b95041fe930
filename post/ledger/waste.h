/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/ledger/job_row.h"
#include "preload/common/settings/definitions.h"

/* What a job held and did not use. docs/admin/waste.md has the rules, and the reasons for them. */

/* Peaks are sampled and inputs vary, so a job rightly asks for more memory than it used. */
#define MEMORY_HEADROOM 1.25

struct waste waste_of(const struct job_row *job, const struct settings *settings);

/* It changes with whatever makes waste_of() judge otherwise, and is never 0. */
int64_t waste_rules_fingerprint(const struct settings *settings);

/* How many of Slurm's CPUs one busy core may stand for. */
double waste_threads_per_core(const struct job_row *job, const struct settings *settings);

/* A recorded thread holds its core even while it waits. Of other programs, only the CPU time is
 * known. */
double waste_held_core_seconds(const struct job_row *job);

/* The most memory that the job is known to have used; NAN if nothing tells. */
double waste_used_memory_bytes(const struct job_row *job);
