/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/plan/plan.h"
#include "preload/lib/threads/threads.h"

/* Which socket threads run on, and so how much of each socket's CPU time is this process's. */
struct placement {
	const struct plan *plan;
	struct cpulist *socket_cpus;
	uint64_t *socket_cpu_ns;
	size_t socket_count;
	uint64_t attributed_ns; /* on the process's CPU clock */
	int home;		/* the main thread's socket, as an index into the plan's */
};

void placement_init(struct placement *placement, const struct plan *plan, struct arena *arena);
void placement_begin(struct placement *placement);

/* False if the thread is gone. */
bool placement_find_thread(pid_t tid, struct thread_place *place);

/* Indices into the plan's sockets, or -1. */
int placement_socket_of_cpu(const struct placement *placement, int cpu);
int placement_confining_socket(const struct placement *placement, const struct cpulist *affinity);

void placement_charge(struct placement *placement, int cpu, uint64_t cpu_ns);
/* Charges the main thread's socket with what no thread was charged: MPI's threads, and ours. */
void placement_charge_rest(struct placement *placement);
