/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdio.h>

#include "preload/libexec/probe/common/context.h"

/*
 * Writes all that the plan was made from, and the plan: enough to make it again on another machine.
 * docs/dev/adding-a-processor.md has the form. Only what is named here goes in, so that nothing
 * tells the host, the user or the job.
 */
void bundle_write(struct probe *probe, FILE *out);
