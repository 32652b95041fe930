/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/stacks.h"

/* The kernel's own counts of page faults and of I/O, within the window. */

void usage_begin(void);
void usage_update(void);
void usage_describe(struct dump_usage *usage);
