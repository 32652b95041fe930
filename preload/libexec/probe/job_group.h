/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/*
 * Plans to read the job's group in resctrl, if the site has made one and the process that asks is
 * in it. The asker is "PID JOB", or NULL.
 */
void job_group_plan(struct probe *probe, const char *asker);
