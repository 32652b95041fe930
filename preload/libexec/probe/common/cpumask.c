/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/probe/common/cpumask.h"

#include "preload/common/base/text.h"
#include "preload/libexec/probe/common/system.h"
#include "preload/libexec/probe/common/topology.h"

static bool is_amd(const struct probe *probe)
{
	return text_equal(probe->cpu.vendor, "AuthenticAMD") ||
	       text_equal(probe->cpu.vendor, "HygonGenuine");
}

/*
 * Linux 6.10 calls each chiplet of Zen 4 and 5 a die, and lists a CPU of each. Yet an AMD package
 * has one energy counter, one set of memory controllers and, after Zen 1, one data fabric.
 */
static bool is_one_for_each_socket(const struct probe *probe, const struct pmu *pmu)
{
	const struct section *set = probe->memory.sets[MEMORY_DDR];

	return is_amd(probe) && (pmu_matches(pmu, "power") || pmu_matches(pmu, "amd_umc") ||
				 (pmu_matches(pmu, "amd_df") && !(set && set->caches_per_die)));
}

/* Intel's dies, as those of Cascade Lake-AP, each have counters of their own. */
static bool is_one_for_each_die(const struct probe *probe, const struct pmu *pmu)
{
	return !is_amd(probe) && (pmu_matches(pmu, "power") || pmu_matches(pmu, "uncore_*"));
}

static const char *die_of(const struct probe *probe, unsigned int cpu)
{
	return system_read(
		probe, FORMAT(probe->arena, "/sys/devices/system/cpu/cpu%u/topology/die_id", cpu));
}

static bool have_the_same_counters(const struct probe *probe, const struct pmu *pmu, unsigned int a,
				   unsigned int b)
{
	const struct plan_socket *socket = topology_socket_of(probe, a);

	if (!socket || socket != topology_socket_of(probe, b))
		return false;
	return is_one_for_each_socket(probe, pmu) ||
	       (is_one_for_each_die(probe, pmu) && die_of(probe, a)[0] &&
		text_equal(die_of(probe, a), die_of(probe, b)));
}

/* A channel is named as its PMU is, or as that with a number. */
static const char *family_of(const struct probe *probe, const struct socket_event *item)
{
	return pmu_family(&(struct pmu){ item->event.channel }, probe->arena);
}

/*
 * The PMUs of a family are taken together, since a driver that takes chiplets for sockets makes all
 * the amd_umc PMUs again for each.
 */
static struct cpulist find_repeats(const struct probe *probe, const struct socket_event *events,
				   const struct pmu *family)
{
	struct cpulist listed = { 0 }, repeats = { 0 };

	for (; events; events = events->next)
		if (text_equal(family_of(probe, events), family->name))
			cpulist_add(&listed, events->cpu);
	for (int cpu = -1; (cpu = cpulist_next(&listed, cpu)) >= 0;)
		for (int lower = -1; (lower = cpulist_next(&listed, lower)) < cpu &&
				     !cpulist_has(&repeats, (unsigned int)cpu);)
			if (have_the_same_counters(probe, family, (unsigned int)lower,
						   (unsigned int)cpu))
				cpulist_add(&repeats, (unsigned int)cpu);
	return repeats;
}

void cpumask_drop_repeats(const struct probe *probe, struct socket_event **events)
{
	struct cpulist repeats = { 0 };
	struct pmu family = { "" };

	for (struct socket_event *item; (item = *events);) {
		if (!text_equal(family_of(probe, item), family.name)) {
			family.name = family_of(probe, item);
			repeats = find_repeats(probe, item, &family);
		}
		if (cpulist_has(&repeats, item->cpu))
			*events = item->next;
		else
			events = &item->next;
	}
}
