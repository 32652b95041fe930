/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/cache/share.h"

#include "preload/common/plan/simulator_protocol.h"

static uint64_t count_cores(const struct plan *plan, const struct cpulist *cpus)
{
	struct cpulist cores = {};

	for (unsigned int cpu = 0; cpu < plan->cpu_count; cpu++)
		if (cpulist_has(cpus, cpu))
			cpulist_add(&cores, plan->core_of_cpu[cpu]);
	return MAX(cpulist_count(&cores), 1);
}

uint64_t cache_share(const struct plan *plan, const struct rank_placement *rank_placement,
		     struct measured_cache measured)
{
	uint64_t bytes = 0, caches = 0, node_cores = 0,
		 cores = count_cores(plan, &rank_placement->cpus);

	FOR_EACH(socket, plan->sockets, plan->socket_count) {
		bytes += socket->caches * (socket->cache_bytes == measured.reported_bytes
						   ? measured.measured_bytes
						   : socket->cache_bytes);
		caches += socket->caches;
		node_cores += socket->cores;
	}
	if (caches == 0 || node_cores == 0)
		return 0;
	/* A process that is neither bound nor told its threads is most likely serial. */
	if (rank_placement->threads)
		cores = MIN(cores, rank_placement->threads);
	else if (cores >= node_cores)
		cores = 1;
	return MIN(bytes / MAX(rank_placement->ranks_on_node, 1),
		   bytes / caches * howmany(cores * caches, node_cores));
}

uint64_t cache_to_model(uint64_t share)
{
	return share ? MIN(MAX(share, SIMULATOR_CACHE_MIN), SIMULATOR_CACHE_MAX)
		     : USUAL_CACHE_MIB << 20;
}
