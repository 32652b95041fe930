/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/threads/placement.h"

#include "preload/common/base/clock.h"
#include "preload/lib/os/procfs.h"

void placement_init(struct placement *placement, const struct plan *plan, struct arena *arena)
{
	placement->plan = plan;
	placement->socket_cpus = ARENA_NEW(arena, struct cpulist, plan->socket_count);
	placement->socket_cpu_ns = ARENA_NEW(arena, uint64_t, plan->socket_count);
	if (placement->socket_cpus && placement->socket_cpu_ns)
		placement->socket_count = plan->socket_count;
	for (size_t i = 0; i < placement->socket_count; i++)
		cpulist_parse(&placement->socket_cpus[i], plan->sockets[i].cpus);
}

void placement_begin(struct placement *placement)
{
	FOR_EACH(cpu_ns, placement->socket_cpu_ns, placement->socket_count)
		*cpu_ns = 0;
	placement->attributed_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

bool placement_find_thread(pid_t tid, struct thread_place *place)
{
	if (cpulist_of_thread(&place->affinity, tid) < 0)
		return false;
	place->cpu = cpulist_count(&place->affinity) == 1 ? cpulist_next(&place->affinity, -1)
							  : procfs_last_cpu(tid);
	return true;
}

int placement_socket_of_cpu(const struct placement *placement, int cpu)
{
	for (size_t i = 0; i < placement->socket_count; i++)
		if (cpulist_has(&placement->socket_cpus[i], (unsigned int)cpu))
			return (int)i;
	return -1;
}

int placement_confining_socket(const struct placement *placement, const struct cpulist *affinity)
{
	int socket = placement_socket_of_cpu(placement, cpulist_next(affinity, -1));

	for (size_t i = 0; socket >= 0 && i < ARRAY_SIZE(affinity->words); i++)
		if (affinity->words[i] & ~placement->socket_cpus[socket].words[i])
			return -1;
	return socket;
}

static void charge_socket(struct placement *placement, int socket, uint64_t cpu_ns)
{
	if (socket < 0 || (size_t)socket >= placement->socket_count)
		return;
	placement->socket_cpu_ns[socket] += cpu_ns;
	placement->attributed_ns += cpu_ns;
}

void placement_charge(struct placement *placement, int cpu, uint64_t cpu_ns)
{
	charge_socket(placement, placement_socket_of_cpu(placement, cpu), cpu_ns);
}

void placement_charge_rest(struct placement *placement)
{
	uint64_t all_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	charge_socket(placement, placement->home, all_ns - MIN(all_ns, placement->attributed_ns));
}
