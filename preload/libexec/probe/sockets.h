/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/*
 * Plans what is counted for whole sockets. Each function adds its events to the plan, and sets its
 * capability.
 */

/* True if the memory controllers count for this user, directly or through the broker. */
bool sockets_plan_memory(struct probe *probe);
void sockets_plan_energy(struct probe *probe);
