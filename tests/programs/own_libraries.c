/* SPDX-License-Identifier: BSD-3-Clause */
/* Uses the two libraries that the probe is built on, in a recorded process. */

#include <hwloc.h>
#include <perfmon/pfmlib.h>

#include "tests/programs/habit.h"

int main(void)
{
	hwloc_topology_t topology;

	start_team();
	if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0)
		return 1;
	printf("%d cores\n", hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE));
	hwloc_topology_destroy(topology);
	printf("before: %d\n", pfm_find_event("PERF_COUNT_SW_CPU_CLOCK"));
	printf("initialised: %d\n", pfm_initialize());
	printf("after: %d\n", pfm_find_event("PERF_COUNT_SW_CPU_CLOCK") >= 0);
	pfm_terminate();
	work_for(0.05);
	return 0;
}
