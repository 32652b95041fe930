/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <sys/types.h>

#include "preload/common/plan/plan.h"

/*
 * resctrl's bandwidth monitoring: the bytes that a group of threads has moved through each L3
 * cache. A site makes a group for each job. An event of ROLE_JOB_BYTES is one file of that group's,
 * and its channel is the path from the groups' directory.
 */

#define RESCTRL_GROUPS "/sys/fs/resctrl/mon_groups"
#define RESCTRL_GROUP_PREFIX "job_"

/* How the probe is told whose plan it makes: "PID JOB". */
#define VARIABLE_PROBE_FOR "DRAMTALLY_PROBE_FOR"

/* A descriptor, or -errno. */
int resctrl_open(const struct plan_event *event);

/* False if the file has a word such as "Unavailable", or cannot be read. */
bool resctrl_read(int fd, uint64_t *bytes);
