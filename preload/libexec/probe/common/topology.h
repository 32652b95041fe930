/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/* Fills in the plan's sockets and cores, from hwloc. */
void topology_describe(struct probe *probe);

/* NULL for a CPU that is offline. */
const struct plan_socket *topology_socket_of(const struct probe *probe, unsigned int cpu);
