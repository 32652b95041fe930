/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/plan/plan.h"

#include <errno.h>

#include "preload/common/base/cpulist.h"

/* clang-format off */
static const struct wire_layout event_layout = WIRE_LAYOUT(struct plan_event,
	WIRE_VALUE(struct plan_event, name),
	WIRE_ENUM(struct plan_event, role, ROLE_COUNT),
	WIRE_VALUE(struct plan_event, weight),
	WIRE_VALUE(struct plan_event, type),
	WIRE_VALUE(struct plan_event, config),
	WIRE_VALUE(struct plan_event, config1),
	WIRE_VALUE(struct plan_event, config2),
	WIRE_VALUE(struct plan_event, group),
	WIRE_ENUM(struct plan_event, precision, PRECISION_COUNT),
	WIRE_VALUE(struct plan_event, width),
	WIRE_VALUE(struct plan_event, channel),
	WIRE_ENUM(struct plan_event, memory, MEMORY_KIND_COUNT),
	WIRE_VALUE(struct plan_event, turn));

static const struct wire_layout group_layout = WIRE_LAYOUT(struct plan_group,
	WIRE_VALUE(struct plan_group, set),
	WIRE_VALUE(struct plan_group, is_estimate),
	WIRE_ENUM(struct plan_group, duty, DUTY_COUNT));

static const struct wire_layout domain_layout = WIRE_LAYOUT(struct plan_domain,
	WIRE_VALUE(struct plan_domain, socket),
	WIRE_VALUE(struct plan_domain, cpu),
	WIRE_STRUCTS(struct plan_domain, events, event_count, event_layout, PLAN_SOCKET_EVENTS_MAX));

static const struct wire_layout socket_layout = WIRE_LAYOUT(struct plan_socket,
	WIRE_VALUE(struct plan_socket, id),
	WIRE_VALUE(struct plan_socket, cpus),
	WIRE_VALUE(struct plan_socket, cores),
	WIRE_VALUE(struct plan_socket, cache_bytes),
	WIRE_VALUE(struct plan_socket, caches));

static const struct wire_layout capability_layout = WIRE_LAYOUT(struct plan_capability,
	WIRE_ENUM(struct plan_capability, quality, QUALITY_COUNT),
	WIRE_ENUM(struct plan_capability, bound, BOUND_COUNT),
	WIRE_VALUE(struct plan_capability, source),
	WIRE_VALUE(struct plan_capability, reason),
	WIRE_VALUE(struct plan_capability, cause),
	WIRE_VALUE(struct plan_capability, evidence),
	WIRE_VALUE(struct plan_capability, fix),
	WIRE_VALUE(struct plan_capability, needs_administrator),
	WIRE_VALUE(struct plan_capability, obstacle),
	WIRE_VALUE(struct plan_capability, alternative_at));

const struct wire_layout note_layout = WIRE_LAYOUT(struct note,
	WIRE_VALUE(struct note, code),
	WIRE_VALUE(struct note, message));

const struct wire_layout plan_layout = WIRE_LAYOUT(struct plan,
	WIRE_VALUE(struct plan, version),
	WIRE_VALUE(struct plan, processor),
	WIRE_VALUE(struct plan, table_entry),
	WIRE_VALUE(struct plan, kernel),
	WIRE_STRUCTS(struct plan, sockets, socket_count, socket_layout, PLAN_SOCKETS_MAX),
	WIRE_NUMBERS(struct plan, core_of_cpu, cpu_count, CPULIST_MAX),
	WIRE_STRUCTS(struct plan, thread_events, thread_event_count, event_layout,
		     PLAN_THREAD_EVENTS_MAX),
	WIRE_STRUCTS(struct plan, groups, group_count, group_layout, PLAN_GROUPS_MAX),
	WIRE_STRUCTS(struct plan, domains, domain_count, domain_layout, PLAN_DOMAINS_MAX),
	WIRE_VALUE(struct plan, through_broker),
	WIRE_VALUE(struct plan, simulated_cache_bytes),
	WIRE_STRUCT(struct plan, capabilities[SUBJECT_BYTES], capability_layout),
	WIRE_STRUCT(struct plan, capabilities[SUBJECT_FLOPS], capability_layout),
	WIRE_STRUCT(struct plan, capabilities[SUBJECT_CYCLES], capability_layout),
	WIRE_STRUCT(struct plan, capabilities[SUBJECT_ENERGY], capability_layout),
	WIRE_STRUCTS(struct plan, notes, note_count, note_layout, 1024),
	WIRE_VALUE(struct plan, table_file),
	WIRE_VALUE(struct plan, events_refused),
	WIRE_STRUCT(struct plan, hbm_capability, capability_layout),
	WIRE_VALUE(struct plan, hbm_is_cache));
/* clang-format on */

int plan_decode(struct plan *plan, const void *data, size_t size, struct arena *arena)
{
	int err = wire_decode(&plan_layout, plan, data, size, arena);
	uint32_t group = 0;

	if (err < 0)
		return err;
	FOR_EACH(event, plan->thread_events, plan->thread_event_count) {
		if (event->group < group || event->group >= plan->group_count)
			return -EBADMSG;
		group = event->group;
	}
	FOR_EACH(core, plan->core_of_cpu, plan->cpu_count)
		if (*core >= plan->cpu_count)
			return -EBADMSG;
	FOR_EACH(domain, plan->domains, plan->domain_count)
		FOR_EACH(event, domain->events, domain->event_count)
			if (event->turn >= domain->event_count)
				return -EBADMSG;
	return 0;
}

const char *role_name(enum event_role role)
{
	static const char *const names[ROLE_COUNT] = {
		"none",	       "cycles",       "instructions",	 "flops",	   "read_bytes",
		"write_bytes", "bytes",	       "package_joules", "dram_joules",	   "user",
		"flops_error", "read_error",   "write_error",	 "timeline_bytes", "flop_part",
		"local_bytes", "remote_bytes", "job_bytes",
	};

	return names[role];
}

const char *duty_name(enum duty duty)
{
	static const char *const names[DUTY_COUNT] = { "always", "turns", "glimpses" };

	return names[duty];
}

const char *quality_name(enum quality quality)
{
	static const char *const names[QUALITY_COUNT] = {
		"unavailable", "simulated", "estimated", "scaled", "measured",
	};

	return names[quality];
}

const char *bound_name(enum bound bound)
{
	static const char *const names[BOUND_COUNT] = { NULL, "lower", "upper" };

	return names[bound];
}

bool domain_counts_bytes(const struct plan_domain *domain)
{
	FOR_EACH(event, domain->events, domain->event_count)
		if (event_counts_bytes(event))
			return true;
	return false;
}

bool plan_reads_controllers(const struct plan *plan)
{
	FOR_EACH(domain, plan->domains, plan->domain_count)
		if (domain_counts_bytes(domain))
			return true;
	return false;
}

bool domain_reads_resctrl(const struct plan_domain *domain)
{
	FOR_EACH(event, domain->events, domain->event_count)
		if (event->role == ROLE_JOB_BYTES)
			return true;
	return false;
}

bool plan_has_estimates(const struct plan *plan)
{
	return plan->group_count && plan->groups[plan->group_count - 1].is_estimate;
}

bool plan_has_thread_counts(const struct plan *plan)
{
	return plan->thread_event_count && !plan->groups[plan->thread_events[0].group].is_estimate;
}
