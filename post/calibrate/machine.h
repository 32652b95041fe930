/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/cpulist.h"
#include "preload/common/plan/plan.h"

/* What this process may use of the node, and what others are using. */

struct socket_cores {
	struct cpulist socket_cpus; /* all of the socket's, ours or not */
	unsigned int *cpus;	    /* one of each core; any first few are spread over the socket */
	size_t count;
};

/* The allowed cores of this socket, by rising number. */
struct socket_cores machine_cores_of_socket(const struct plan *plan,
					    const struct plan_socket *socket,
					    const struct cpulist *allowed, struct arena *arena);

/* The allowed cores of the socket that has the most of them. */
struct socket_cores machine_find_cores(const struct plan *plan, const struct cpulist *allowed,
				       struct arena *arena);

/* All the last-level caches of a socket, as the machine claims them. */
uint64_t machine_cache_bytes(const struct plan *plan);

/* What can be allocated within the node's free memory, the job's cgroup and its ulimit. */
uint64_t machine_spare_bytes(void);

/* A running total of the CPU time on these CPUs that was not this process's. */
double machine_others_seconds(const struct cpulist *cpus);
