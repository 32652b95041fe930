/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/plan/plan.h"

/* A socket's traffic, and the one rule by which its kinds of memory add up to it. */

struct traffic {
	double read_bytes;
	double write_bytes;
	double unsplit_bytes;
};

static inline double traffic_all(const struct traffic *traffic)
{
	return traffic->read_bytes + traffic->write_bytes + traffic->unsplit_bytes;
}

/* "of" has what was counted in each kind of memory, and zeros for one that the socket lacks. */
struct traffic traffic_of_memories(const struct plan *plan,
				   const struct traffic of[MEMORY_KIND_COUNT]);

/* The same from a count for each of the domain's events; without controllers, the job's own. */
struct traffic traffic_of_domain(const struct plan *plan, const struct plan_domain *domain,
				 const uint64_t *counts);
