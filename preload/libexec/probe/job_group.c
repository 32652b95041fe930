/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/probe/job_group.h"

#include "preload/common/base/text.h"
#include "preload/common/counters/resctrl.h"
#include "preload/libexec/probe/common/domains.h"
#include "preload/libexec/probe/common/system.h"

#define CACHE_INDICES_MAX 8

static bool has_member(const struct probe *probe, const char *group, const char *pid)
{
	AUTO_FCLOSE FILE *tasks = fopen(
		FORMAT(probe->arena, "%s" RESCTRL_GROUPS "/%s/tasks", probe->root, group), "re");
	char line[32];

	while (tasks && fgets(line, sizeof(line), tasks))
		if (text_equal(text_trim(line), pid))
			return true;
	return false;
}

static const char *read_cache(const struct probe *probe, int cpu, int index, const char *name)
{
	return system_read(probe,
			   FORMAT(probe->arena, "/sys/devices/system/cpu/cpu%d/cache/index%d/%s",
				  cpu, index, name));
}

static bool find_l3(const struct probe *probe, int cpu, uint64_t *id)
{
	for (int index = CACHE_INDICES_MAX - 1; index >= 0; index--)
		if (text_equal(read_cache(probe, cpu, index, "level"), "3"))
			return text_to_u64(read_cache(probe, cpu, index, "id"), id) == 0;
	return false;
}

/* The socket's first domain, so that no further reader is elected. */
static struct cpulist reader_of(const struct probe *probe, const struct plan_socket *socket,
				const struct cpulist *cpus)
{
	unsigned int cpu = (unsigned int)cpulist_next(cpus, -1);
	struct cpulist reader = { 0 };

	FOR_EACH(domain, probe->plan.domains, probe->plan.domain_count) {
		if (domain->socket == socket->id) {
			cpu = domain->cpu;
			break;
		}
	}
	cpulist_add(&reader, cpu);
	return reader;
}

/* An event for each of the socket's L3 caches. False if one of them has no file. */
static bool add_socket(struct probe *probe, const char *group, const struct plan_socket *socket,
		       struct socket_event **events)
{
	struct cpulist cpus = { 0 }, caches = { 0 }, reader;

	cpulist_parse(&cpus, socket->cpus);
	reader = reader_of(probe, socket, &cpus);
	for (int cpu = -1; (cpu = cpulist_next(&cpus, cpu)) >= 0;) {
		struct plan_event event = { "mbm_total_bytes", ROLE_JOB_BYTES, 1 };

		if (!find_l3(probe, cpu, &event.config) || event.config >= CPULIST_MAX)
			return false;
		if (cpulist_has(&caches, (unsigned int)event.config))
			continue;
		cpulist_add(&caches, (unsigned int)event.config);
		event.channel = FORMAT(probe->arena, "%s/mon_data/mon_L3_%02u/%s", group,
				       (unsigned int)event.config, event.name);
		if (!system_has(probe, FORMAT(probe->arena, RESCTRL_GROUPS "/%s", event.channel)))
			return false;
		domains_prepend(probe, events, &event, &reader);
	}
	return true;
}

static void decline(struct probe *probe, const char *group, const char *why)
{
	probe_add_note(probe, "resctrl_unused",
		       FORMAT(probe->arena, "resctrl has the group %s, which is not read: %s.",
			      group, why));
}

void job_group_plan(struct probe *probe, const char *asker)
{
	char *job = FORMAT(probe->arena, "%s", asker ?: "");
	const char *pid = strsep(&job, " "), *group;
	struct socket_event *events = NULL;

	if (!job || !job[0] || strchr(job, '/'))
		return;
	group = FORMAT(probe->arena, RESCTRL_GROUP_PREFIX "%s", job);
	if (!system_has(probe, FORMAT(probe->arena, RESCTRL_GROUPS "/%s", group)))
		return;
	if (!has_member(probe, group, pid)) {
		decline(probe, group,
			"this process is not in it; start it with srun, or have the site check its TaskProlog");
		return;
	}
	FOR_EACH(socket, probe->plan.sockets, probe->plan.socket_count) {
		if (!add_socket(probe, group, socket, &events)) {
			decline(probe, group, "it lacks mbm_total_bytes for some of the L3 caches");
			return;
		}
	}
	if (domains_add(probe, events) < 0)
		decline(probe, group, "too many other events are counted");
}
