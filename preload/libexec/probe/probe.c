/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/libexec/probe/common/context.h"

#include <errno.h>

#include "preload/common/base/text.h"
#include "preload/common/support/message.h"
#include "preload/libexec/probe/common/kernel.h"
#include "preload/libexec/probe/common/schedule.h"
#include "preload/libexec/probe/common/system.h"
#include "preload/libexec/probe/cores.h"
#include "preload/libexec/probe/events/events.h"
#include "preload/libexec/probe/sockets.h"

void probe_add_note(struct probe *probe, const char *code, const char *message)
{
	*APPEND(probe->arena, probe->plan.notes, probe->plan.note_count) =
		(struct note){ code, message };
}

const char *probe_join(struct probe *probe, const char *first, const char *second)
{
	return first && second ? FORMAT(probe->arena, "%s %s", first, second) : first ?: second;
}

void probe_weaken(struct probe *probe, struct plan_capability *capability, enum bound bound,
		  const char *cause)
{
	/* A second doubt leaves a bound standing only if it errs the same way. */
	if (capability->quality == QUALITY_ESTIMATED && capability->bound != bound)
		bound = BOUND_NONE;
	capability->quality = QUALITY_ESTIMATED;
	capability->bound = bound;
	capability->reason = capability->reason ?: "approximate";
	capability->cause = probe_join(probe, capability->cause, cause);
}

static const char *name_processor(struct probe *probe)
{
	if (probe->cpu.name[0])
		return probe->cpu.name;
	if (!processor_is_unknown(probe->processor))
		return probe->processor->title ?: probe->processor->name;
	return system_cpu_numbers(probe);
}

void probe_start(struct probe *probe, struct arena *arena)
{
	*probe = (struct probe){ .arena = arena, .root = kernel_root() };
	cpu_identify(&probe->cpu, probe->root);
	if (pmu_list_read(&probe->pmus, probe->root, arena) == -ENOMEM ||
	    table_load_builtin(&probe->table, arena) < 0)
		exit(message_failure("cannot load the processor table: raise the memory limit"));
	site_tables_load(probe);
	probe->processor = table_match(&probe->table, &probe->cpu)
				   ?: table_find(&probe->table, SECTION_PROCESSOR, "unknown");
	if (memory_find(&probe->memory, &probe->table, probe->processor, &probe->pmus, arena) < 0)
		must_have(NULL);
	cores_find_kinds(probe);
}

static void describe_node(struct probe *probe)
{
	struct plan *plan = &probe->plan;

	plan->version = PACKAGE_VERSION;
	plan->processor = name_processor(probe);
	plan->table_entry = processor_is_unknown(probe->processor) ? "" : probe->processor->name;
	plan->table_file = probe->processor->file;
	FOR_EACH(set, probe->memory.sets, MEMORY_KIND_COUNT)
		if (*set && (*set)->file)
			plan->table_file = (*set)->file;
	plan->kernel = system_release(probe);
	topology_describe(probe);
}

/* Counters go first to what cannot be done without. */
void probe_make_plan(struct probe *probe, const char *events)
{
	bool controllers_count;

	describe_node(probe);
	probe->refusal = kernel_try_events(system_is_filtered(probe));
	probe->plan.events_refused = probe->refusal < 0;
	schedule_start(probe);

	controllers_count = sockets_plan_memory(probe);
	sockets_plan_energy(probe);
	cores_plan_cycles(probe);
	cores_plan_flops(probe);
	if (!controllers_count)
		cores_plan_estimate(probe);
	events_plan(probe, events);
	if (controllers_count)
		cores_plan_spare_fills(probe);

	cores_judge_multiplexing(probe);
	schedule_finish(probe);
}
