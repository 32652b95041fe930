/* SPDX-License-Identifier: BSD-3-Clause */
/* The source for each thread's core counters. */

#include <sys/resource.h>

#include "preload/common/counters/core.h"
#include "preload/lib/api/source.h"

/* The plan, less the groups of estimates. */
static struct plan counted;
static const struct plan *const plan = &counted;
static struct source core_source;

static bool core_start(const struct plan *given, const struct settings *settings)
{
	counted = *given;
	while (plan_has_estimates(&counted))
		counted.group_count--;
	core_source.thread_state_size = core_counters_size(plan);
	return plan_has_thread_counts(given) && !plan->simulated_cache_bytes;
}

static void core_open_thread(void *state, pid_t tid)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	core_counters_open(state, plan, tid, plan_usable_descriptors(limit.rlim_cur));
}

static void core_read_thread(void *state, uint64_t cpu_ns, struct dump_counts *counts)
{
	core_counters_read(state, cpu_ns, counts);
}

static void core_settle_thread(void *state, struct dump_counts *counts)
{
	core_counters_settle(state, counts);
}

static void core_close_thread(void *state)
{
	core_counters_close(state);
}

static struct source core_source = {
	.start = core_start,
	.open_thread = core_open_thread,
	.read_thread = core_read_thread,
	.settle_thread = core_settle_thread,
	.close_thread = core_close_thread,
};
DEFINE_SOURCE(core_source);
