/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/plan/traffic.h"

/*
 * In flat mode HBM and DDR hold different pages, so their traffic adds up. As a cache, HBM sees
 * every request, and DDR only its misses once more. Each line that comes from DDR is then written
 * into the cache, which is no write of the program's.
 */
struct traffic traffic_of_memories(const struct plan *plan,
				   const struct traffic of[MEMORY_KIND_COUNT])
{
	const struct traffic *ddr = &of[MEMORY_DDR], *hbm = &of[MEMORY_HBM];

	if (plan->hbm_is_cache)
		return (struct traffic){ hbm->read_bytes,
					 MAX(hbm->write_bytes - ddr->read_bytes, 0),
					 hbm->unsplit_bytes };
	return (struct traffic){ ddr->read_bytes + hbm->read_bytes,
				 ddr->write_bytes + hbm->write_bytes,
				 ddr->unsplit_bytes + hbm->unsplit_bytes };
}

struct traffic traffic_of_domain(const struct plan *plan, const struct plan_domain *domain,
				 const uint64_t *counts)
{
	struct traffic of[MEMORY_KIND_COUNT] = { 0 }, own = { 0 };

	FOR_EACH(event, domain->events, domain->event_count) {
		double bytes = (double)counts[event - domain->events] * event->weight;

		if (event->role == ROLE_READ_BYTES)
			of[event->memory].read_bytes += bytes;
		else if (event->role == ROLE_WRITE_BYTES)
			of[event->memory].write_bytes += bytes;
		else if (event->role == ROLE_BYTES)
			of[event->memory].unsplit_bytes += bytes;
		else if (event->role == ROLE_JOB_BYTES)
			own.unsplit_bytes += bytes;
	}
	return plan_reads_controllers(plan) ? traffic_of_memories(plan, of) : own;
}
