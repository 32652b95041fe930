/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/probe/sockets.h"

#include <errno.h>

#include "preload/common/base/layout.h"
#include "preload/common/counters/broker_protocol.h"
#include "preload/libexec/probe/common/cpumask.h"
#include "preload/libexec/probe/common/domains.h"
#include "preload/libexec/probe/common/kernel.h"
#include "preload/libexec/probe/common/system.h"
#include "preload/libexec/probe/diagnosis/diagnosis.h"

/* How many of the domains before this index are on the socket. */
static size_t count_dies(const struct plan *plan, uint32_t socket, size_t before)
{
	size_t count = 0;

	FOR_EACH(domain, plan->domains, before)
		count += domain->socket == socket;
	return count;
}

/* Each die of a socket has channels of the same names, so prefix them with the die's number. */
static void tell_dies_apart(struct probe *probe)
{
	struct plan *plan = &probe->plan;

	for (size_t i = 0; i < plan->domain_count; i++) {
		struct plan_domain *domain = &plan->domains[i];

		if (count_dies(plan, domain->socket, plan->domain_count) == 1)
			continue;
		FOR_EACH(event, domain->events, domain->event_count)
			event->channel =
				FORMAT(probe->arena, "die%zu/%s",
				       count_dies(plan, domain->socket, i), event->channel);
	}
}

static void check_dies(struct probe *probe, const struct section *set,
		       struct plan_capability *capability)
{
	const struct plan *plan = &probe->plan;
	size_t dies = 0;

	FOR_EACH(socket, plan->sockets, plan->socket_count)
		dies += set->caches_per_die ? howmany(socket->caches, set->caches_per_die) : 0;
	if (plan->domain_count < dies)
		diagnose_hidden_dies(probe, plan->domain_count, dies, capability);
}

static struct plan_capability judge_memory(struct probe *probe, const struct domain_test *test,
					   enum memory_kind kind)
{
	const struct section *set = probe->memory.sets[kind];
	struct plan_capability capability = { .quality = test->multiplexed ? QUALITY_SCALED
									   : QUALITY_MEASURED };

	if (test->failing > 0) {
		capability = diagnose_socket_event(probe, test->culprit, test->error);
		probe_weaken(probe, &capability, BOUND_LOWER,
			     FORMAT(probe->arena, "That leaves out %zu of the %zu controllers.",
				    test->failing, test->failing + test->counting));
	}
	capability.source = FORMAT(probe->arena, "memory controllers (%s%s)",
				   pmu_family(probe->memory.pmus[kind], probe->arena),
				   probe->plan.through_broker ? ", by the broker" : "");
	if (set->estimate)
		probe_weaken(probe, &capability, set->bound, set->estimate);
	check_dies(probe, set, &capability);
	return capability;
}

/*
 * Newer firmware declares a cache in front of a NUMA node's memory. Older firmware does not, and
 * there the sign is that the HBM has no node of its own.
 */
static bool hbm_is_cache(const struct probe *probe)
{
	const struct section *set = probe->memory.sets[MEMORY_HBM];

	if (!set || !probe->memory.sets[MEMORY_DDR])
		return false;
	return system_has(probe, NODE_DIRECTORY "/node0/memory_side_cache") ||
	       (set->undeclared_cache && !system_has_node_without_cpus(probe));
}

static struct broker_trial try_broker(struct probe *probe, struct domain_test *test)
{
	char *path = NEW(probe->arena, char, PATH_MAX);
	struct broker_trial trial = { .path = path };
	struct domain_test brokered;

	layout_path(path, LAYOUT_LIBEXEC, BROKER_PROGRAM);
	trial.obstacle = kernel_broker_obstacle(path);
	if (trial.obstacle == BROKER_MISSING || trial.obstacle == BROKER_NO_CAPABILITY)
		return trial;
	brokered = domains_test(probe, probe->memory.first, true);
	trial.error = brokered.error;
	if (brokered.error == 0 || brokered.error == -EBUSY) {
		*test = brokered;
		probe->plan.through_broker = brokered.counting > 0;
	}
	return trial;
}

bool sockets_plan_memory(struct probe *probe)
{
	struct plan_capability *capability = &probe->plan.capabilities[SUBJECT_BYTES];
	struct broker_trial broker = { 0 };
	struct domain_test test;

	if (!probe->memory.first) {
		*capability = diagnose_no_controllers(probe);
		return false;
	}
	test = domains_test(probe, probe->memory.first, false);
	if (test.error == -EACCES)
		broker = try_broker(probe, &test);
	if (test.counting == 0) {
		*capability = diagnose_socket_event(probe, test.culprit, test.error);
		if (test.error == -EACCES)
			diagnose_broker(probe, &broker, capability);
		return false;
	}
	if (domains_add(probe, probe->memory.first) < 0) {
		*capability = diagnose_socket_event(probe, &probe->memory.first->event, -E2BIG);
		return false;
	}
	tell_dies_apart(probe);
	probe->plan.hbm_is_cache = hbm_is_cache(probe);
	if (probe->memory.sets[MEMORY_HBM])
		*capability = probe->plan.hbm_capability = judge_memory(probe, &test, MEMORY_HBM);
	if (probe->memory.sets[MEMORY_DDR])
		*capability = judge_memory(probe, &test, MEMORY_DDR);
	return true;
}

static void add_energy_event(struct probe *probe, const struct pmu *pmu, const char *alias,
			     enum event_role role, struct socket_event **events)
{
	struct plan_event event = { .name = alias, .role = role, .channel = pmu->name };
	struct pmu_terms terms = { 0 };
	struct cpulist cpus;

	if (pmu_read_alias(pmu, alias, &terms, &event.weight) == 0 && event.weight > 0 &&
	    pmu_encode(pmu, &terms, &event) == 0 && pmu_read_cpus(pmu, "cpumask", &cpus) == 0)
		domains_prepend(probe, events, &event, &cpus);
}

void sockets_plan_energy(struct probe *probe)
{
	struct plan_capability *capability = &probe->plan.capabilities[SUBJECT_ENERGY];
	const struct pmu *pmu = pmu_find(&probe->pmus, "power");
	struct socket_event *events = NULL;
	struct domain_test test;
	bool has_dram;

	if (pmu)
		add_energy_event(probe, pmu, "energy-ram", ROLE_DRAM_JOULES, &events);
	has_dram = events;
	if (pmu)
		add_energy_event(probe, pmu, "energy-pkg", ROLE_PACKAGE_JOULES, &events);
	if (!events) {
		*capability = diagnose_no_energy(probe);
		return;
	}
	cpumask_drop_repeats(probe, &events);
	test = domains_test(probe, events, false);
	test.error = test.error ?: domains_add(probe, events);
	if (test.error < 0)
		*capability = diagnose_socket_event(probe, &events->event, test.error);
	else
		*capability =
			(struct plan_capability){ QUALITY_MEASURED,
						  .source = has_dram ? "RAPL (package and DRAM)"
								     : "RAPL (package)" };
}
