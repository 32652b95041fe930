/* SPDX-License-Identifier: BSD-3-Clause */
#include <hwloc.h>

#include "preload/libexec/probe/common/topology.h"

static int load(hwloc_topology_t *topology, const char *root)
{
	static const hwloc_obj_type_t wanted[] = { HWLOC_OBJ_PACKAGE, HWLOC_OBJ_CORE,
						   HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE };

	/* Plugins take long to load, and the x86 component visits every CPU in turn. */
	setenv("HWLOC_PLUGINS_PATH", "", 1);
	setenv("HWLOC_COMPONENTS", "linux,stop", 1);
	if (root[0])
		setenv("HWLOC_FSROOT", root, 1);
	if (hwloc_topology_init(topology) < 0)
		return -1;
	hwloc_topology_set_all_types_filter(*topology, HWLOC_TYPE_FILTER_KEEP_NONE);
	FOR_EACH(type, wanted, ARRAY_SIZE(wanted))
		hwloc_topology_set_type_filter(*topology, *type, HWLOC_TYPE_FILTER_KEEP_ALL);
	/* A socket outside the cpuset may still hold the job's memory. */
	hwloc_topology_set_flags(*topology, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM);
#if HWLOC_API_VERSION >= 0x20800
	/*
	 * These cost files to read for every CPU and NUMA node. An older library refuses the call.
	 */
	hwloc_topology_set_flags(*topology, hwloc_topology_get_flags(*topology) |
						    HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS |
						    HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS |
						    HWLOC_TOPOLOGY_FLAG_NO_DISTANCES);
#endif
	if (hwloc_topology_load(*topology) == 0)
		return 0;
	hwloc_topology_destroy(*topology);
	return -1;
}

static uint32_t count_inside(hwloc_topology_t topology, hwloc_obj_t package, hwloc_obj_type_t type)
{
	return (uint32_t)MAX(
		hwloc_get_nbobjs_inside_cpuset_by_type(topology, package->cpuset, type), 0);
}

static void add_socket(struct probe *probe, hwloc_topology_t topology, hwloc_obj_t package)
{
	struct plan *plan = &probe->plan;
	hwloc_obj_type_t last_level = count_inside(topology, package, HWLOC_OBJ_L3CACHE)
					      ? HWLOC_OBJ_L3CACHE
					      : HWLOC_OBJ_L2CACHE;
	hwloc_obj_t cache =
		hwloc_get_obj_inside_cpuset_by_type(topology, package->cpuset, last_level, 0);
	size_t size = (size_t)hwloc_bitmap_list_snprintf(NULL, 0, package->cpuset) + 1;
	char *cpus = NEW(probe->arena, char, size);
	struct plan_socket socket = {
		.id = package->os_index == HWLOC_UNKNOWN_INDEX ? package->logical_index
							       : package->os_index,
		.cpus = cpus,
		.cores = count_inside(topology, package, HWLOC_OBJ_CORE)
				 ?: (uint32_t)hwloc_bitmap_weight(package->cpuset),
		.cache_bytes = cache ? cache->attr->cache.size : 0,
		.caches = count_inside(topology, package, last_level),
	};

	hwloc_bitmap_list_snprintf(cpus, size, package->cpuset);
	if (!hwloc_bitmap_iszero(package->cpuset) && plan->socket_count < PLAN_SOCKETS_MAX)
		*APPEND(probe->arena, plan->sockets, plan->socket_count) = socket;
}

static void map_cores(struct probe *probe, hwloc_topology_t topology)
{
	struct plan *plan = &probe->plan;
	int last = hwloc_bitmap_last(hwloc_topology_get_topology_cpuset(topology));

	plan->cpu_count = MIN((size_t)last + 1, CPULIST_MAX);
	plan->core_of_cpu = NEW(probe->arena, uint64_t, plan->cpu_count);
	for (size_t cpu = 0; cpu < plan->cpu_count; cpu++)
		plan->core_of_cpu[cpu] = cpu;
	for (hwloc_obj_t pu = NULL;
	     (pu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, pu));) {
		hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, pu);

		if (core && pu->os_index < plan->cpu_count)
			plan->core_of_cpu[pu->os_index] =
				(uint64_t)hwloc_bitmap_first(core->cpuset);
	}
}

static int compare_ids(const void *a, const void *b)
{
	const struct plan_socket *first = a, *second = b;

	return (first->id > second->id) - (first->id < second->id);
}

void topology_describe(struct probe *probe)
{
	struct plan *plan = &probe->plan;
	hwloc_topology_t topology;
	hwloc_obj_t package = NULL;

	if (load(&topology, probe->root) < 0) {
		probe_add_note(
			probe, "no_topology",
			"hwloc cannot tell which CPUs this node's sockets have: mount /sys in the container");
		return;
	}
	while ((package = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PACKAGE, package)))
		add_socket(probe, topology, package);
	if (plan->socket_count == 0)
		add_socket(probe, topology, hwloc_get_root_obj(topology));
	if (plan->socket_count > 1)
		qsort(plan->sockets, plan->socket_count, sizeof(*plan->sockets), compare_ids);
	map_cores(probe, topology);
	hwloc_topology_destroy(topology);
}

const struct plan_socket *topology_socket_of(const struct probe *probe, unsigned int cpu)
{
	struct cpulist cpus;

	FOR_EACH(socket, probe->plan.sockets, probe->plan.socket_count)
		if (cpulist_parse(&cpus, socket->cpus) == 0 && cpulist_has(&cpus, cpu))
			return socket;
	return NULL;
}
