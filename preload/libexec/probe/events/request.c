/* SPDX-License-Identifier: BSD-3-Clause */
#include <ctype.h>
#include <linux/perf_event.h>
#include <string.h>

#include "preload/libexec/probe/common/domains.h"
#include "preload/libexec/probe/common/schedule.h"
#include "preload/libexec/probe/common/topology.h"
#include "preload/libexec/probe/events/resolver.h"

bool request_is_answered(const struct event_request *request)
{
	return request->thread_part_count || request->socket_parts || request->problem ||
	       request->incomplete_name;
}

static void add_for_threads(struct probe *probe, struct event_request *request,
			    const struct core_kind *kind, struct plan_event event)
{
	event.name = request->typed;
	event.role = ROLE_USER;
	event.weight = 1;
	event.precision = PRECISION_ANY;
	event.width = WIDTH_UNKNOWN;
	*APPEND(probe->arena, request->thread_parts, request->thread_part_count) =
		(struct thread_part){ kind, event };
}

void request_add_on_cpu(struct probe *probe, struct event_request *request, struct plan_event event,
			unsigned int cpu)
{
	struct socket_event **end = &request->socket_parts;
	struct cpulist cpus = { 0 };

	if (request->cpu >= 0 &&
	    topology_socket_of(probe, cpu) != topology_socket_of(probe, (unsigned int)request->cpu))
		return;
	event.name = request->typed;
	event.role = ROLE_USER;
	event.weight = event.weight ?: 1;
	while (*end)
		end = &(*end)->next;
	cpulist_add(&cpus, cpu);
	domains_prepend(probe, end, &event, &cpus);
}

static bool add_for_sockets(struct probe *probe, struct event_request *request,
			    struct plan_event event)
{
	FOR_EACH(pmu, probe->pmus.items, probe->pmus.count) {
		struct cpulist cpus;
		uint32_t type;

		if (pmu_read_type(pmu, &type) < 0 || type != event.type ||
		    pmu_read_cpus(pmu, "cpumask", &cpus) < 0)
			continue;
		event.channel = pmu->name;
		for (int cpu = -1; (cpu = cpulist_next(&cpus, cpu)) >= 0;)
			request_add_on_cpu(probe, request, event, (unsigned int)cpu);
		return true;
	}
	return false;
}

void request_add(struct probe *probe, struct event_request *request, struct plan_event event)
{
	bool is_generic = event.type == PERF_TYPE_HARDWARE || event.type == PERF_TYPE_HW_CACHE;
	size_t before = request->thread_part_count;

	FOR_EACH(kind, probe->kinds, probe->kind_count) {
		struct plan_event own = event;

		if (is_generic)
			own.config = schedule_generic_event(probe, kind, event.config).config;
		if (is_generic || event.type == kind->type ||
		    (event.type == PERF_TYPE_RAW && probe->kind_count == 1))
			add_for_threads(probe, request, kind, own);
	}
	if (request->thread_part_count == before && !add_for_sockets(probe, request, event))
		add_for_threads(probe, request, NO_KIND, event);
}

const char *name_without_pmu(const char *name)
{
	const char *colons = strstr(name, "::");

	return colons ? colons + 2 : name;
}

static int fold(char letter)
{
	return letter == '.' ? ':' : tolower((unsigned char)letter);
}

bool names_are_equal(const char *a, const char *b)
{
	while (*a && fold(*a) == fold(*b))
		a++, b++;
	return !*a && !*b;
}

void event_list_add(struct probe *probe, struct event_list *event_list, struct event_info info)
{
	*APPEND(probe->arena, event_list->items, event_list->count) = info;
}
