/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/*
 * A PMU's cpumask should name one CPU for each copy of its counters. Some kernels name several that
 * all show the same count, which must then be read on one of them only.
 */

/* Takes the events on all but the lowest of such CPUs out of the list. */
void cpumask_drop_repeats(const struct probe *probe, struct socket_event **events);
