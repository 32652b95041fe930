/* SPDX-License-Identifier: BSD-3-Clause */
#include <string.h>

#include "preload/common/base/layout.h"
#include "preload/common/base/text.h"
#include "preload/libexec/probe/common/system.h"
#include "preload/libexec/probe/diagnosis/diagnosis.h"

const char *describe_lack(struct probe *probe, const char *pmu, const char *clause)
{
	return FORMAT(probe->arena, PMU_DIRECTORY " has no %s%s%s.", pmu, clause ? ", and " : "",
		      clause ?: "");
}

struct plan_capability diagnose_no_core_pmu(struct probe *probe)
{
	const char *sign = system_virtual_sign(probe);

	return (struct plan_capability){
		.reason = "no_pmu",
		.obstacle = OBSTACLE_NO_CORE_PMU,
		.cause = sign ? "This virtual machine has no hardware counters."
			      : "The kernel offers no hardware counters on this machine.",
		.evidence = describe_lack(probe, "PMU for the cores", sign),
		.fix = sign ? "Run on bare metal."
			    : "The firmware may have switched them off. As root, the kernel's log says why: `dmesg | grep -i -e 'performance events' -e perfevents`",
		.needs_administrator = !sign,
	};
}

struct plan_capability diagnose_unknown_processor(struct probe *probe, const char *task)
{
	char path[PATH_MAX];

	layout_path(path, LAYOUT_CONFIG, "site.table");
	return (struct plan_capability){
		.reason = "unknown_processor",
		.cause = FORMAT(
			probe->arena,
			"The processor table does not say which events %s on this processor.",
			task),
		.evidence =
			FORMAT(probe->arena, "/proc/cpuinfo gives %s.", system_cpu_numbers(probe)),
		.fix = FORMAT(
			probe->arena,
			"Add a [processor] section with 'match = %s' to %s, as docs/processors.md shows; nothing needs rebuilding.",
			system_cpu_numbers(probe), path),
		.needs_administrator = true,
	};
}

/* Arm's cores are in many makers' chips, so a set may say whose memory controllers it is for. */
static bool is_for_this_chip(struct probe *probe, const struct section *set)
{
	if (set->unless && pmu_find(&probe->pmus, set->unless))
		return false;
	/* The driver is there, and its PMU is of another design. */
	if (set->identifiers.count && pmu_find(&probe->pmus, set->pmus.items[0]))
		return false;
	return !set->soc || text_equal(system_read(probe, "/sys/devices/soc0/soc_id"), set->soc);
}

/* The first of the processor's memory sets that names a kernel driver. */
static const struct section *find_driven_set(struct probe *probe)
{
	const struct name_list *names = &probe->processor->sets[SECTION_MEMORY];

	FOR_EACH(name, names->items, names->count) {
		const struct section *set = table_find(&probe->table, SECTION_MEMORY, *name);

		if (set->module && is_for_this_chip(probe, set))
			return set;
	}
	return NULL;
}

struct plan_capability diagnose_encode_failure(struct probe *probe,
					       const struct encode_failure *encode_failure)
{
	struct plan_capability capability = {
		.reason = "kernel_config",
		.obstacle = OBSTACLE_OLD_DRIVER,
		.cause = "The kernel's driver is too old for this processor's events.",
		.evidence = FORMAT(probe->arena,
				   encode_failure->entry->terms.count
					   ? "The terms of %s do not fit those in " PMU_DIRECTORY
					     "/%s/format."
					   : "%s has no code in the table, and is not known on %s.",
				   encode_failure->entry->name, encode_failure->pmu->name),
		.fix = "Boot a newer kernel.",
		.needs_administrator = true,
	};

	if (encode_failure->set->file) {
		capability.reason = "bad_table";
		capability.obstacle = OBSTACLE_OTHER;
		capability.cause = FORMAT(probe->arena, "%s:%u: this node cannot encode the event.",
					  encode_failure->set->file, encode_failure->entry->line);
		capability.fix = "Correct that line; docs/processors.md has the form.";
	}
	return capability;
}

/* For when no set names a driver to blame, as a site's own set need not. */
static struct plan_capability blame_table(struct probe *probe)
{
	const struct name_list *names = &probe->processor->sets[SECTION_MEMORY];
	const struct section *set =
		names->count ? table_find(&probe->table, SECTION_MEMORY, names->items[0]) : NULL;

	if (!set && !probe->processor->file)
		return (struct plan_capability){
			.reason = "no_pmu",
			.cause = "This processor has no PMU for its memory controllers.",
			.evidence = FORMAT(probe->arena, "/proc/cpuinfo gives %s.",
					   system_cpu_numbers(probe)),
			.fix = "No setting changes that.",
		};
	if (!set || !set->file)
		return diagnose_unknown_processor(probe, "count DRAM traffic");
	return (struct plan_capability){
		.reason = "no_pmu",
		.cause = FORMAT(probe->arena, "%s:%u: this node lacks the PMU that the set names.",
				set->file, set->line),
		.evidence = describe_lack(probe, set->pmus.items[0], NULL),
		.fix = "Load the PMU's driver, or correct the set's 'pmu' line.",
		.needs_administrator = true,
	};
}

struct plan_capability diagnose_no_controllers(struct probe *probe)
{
	const struct section *set = find_driven_set(probe);
	const char *sign = system_virtual_sign(probe);
	const struct encode_failure *encode_failure = &probe->memory.encode_failure;
	bool has_flag = set && set->flag && cpu_has_flag(&probe->cpu, set->flag);

	if (probe->kind_count == 0 || (probe->pmus.count == 0 && sign))
		return diagnose_no_core_pmu(probe);
	if (probe->pmus.count == 0)
		return (struct plan_capability){
			.reason = "no_pmu",
			.cause = "The list of this machine's PMUs is hidden.",
			.evidence = PMU_DIRECTORY " is missing or empty.",
			.fix = "Mount the host's /sys in the container.",
		};
	if (encode_failure->pmu &&
	    (encode_failure->set->file || !processor_is_unknown(probe->processor)))
		return diagnose_encode_failure(probe, encode_failure);
	if (sign && !has_flag && !encode_failure->pmu)
		return (struct plan_capability){
			.reason = "no_pmu",
			.cause = "This virtual machine has no memory-controller counters.",
			.evidence =
				describe_lack(probe, set ? set->pmus.items[0] : "memory PMU", sign),
			.fix = "Run on bare metal.",
		};
	if (!set || encode_failure->pmu)
		return blame_table(probe);
	if (set->flag && !has_flag)
		return (struct plan_capability){
			.reason = "no_pmu",
			.cause = "The processor or its firmware does not offer memory counters.",
			.evidence =
				FORMAT(probe->arena, "/proc/cpuinfo lacks the %s flag.", set->flag),
			.fix = "Look for a switch for performance counters in the firmware's settings.",
			.needs_administrator = true,
		};
	return diagnose_memory_driver(probe, set);
}

struct plan_capability diagnose_no_energy(struct probe *probe)
{
	const char *sign = system_virtual_sign(probe);

	if (probe->kind_count == 0)
		return diagnose_no_core_pmu(probe);
	if (sign || !probe->cpu.vendor[0] || pmu_find(&probe->pmus, "power"))
		return (struct plan_capability){
			.reason = "no_pmu",
			.cause = "This machine has no counter of a package's energy.",
			.evidence = describe_lack(probe, "power/events/energy-pkg", sign),
			.fix = "Run on bare metal, on a processor with RAPL.",
		};
	return diagnose_energy_driver(probe);
}

struct plan_capability diagnose_no_flop_event(struct probe *probe, const char *cause)
{
	return (struct plan_capability){
		.reason = "no_event",
		.cause = cause,
		.evidence = FORMAT(probe->arena, "/proc/cpuinfo gives %s, which is %s.",
				   system_cpu_numbers(probe), probe->processor->name),
	};
}

void diagnose_hidden_dies(struct probe *probe, size_t seen, size_t dies,
			  struct plan_capability *capability)
{
	probe_weaken(
		probe, capability, BOUND_LOWER,
		FORMAT(probe->arena, "This kernel reaches only %zu of the %zu dies.", seen, dies));
	capability->bound = BOUND_LOWER;
	capability->reason = "kernel_config";
	capability->obstacle = OBSTACLE_OTHER;
	capability->evidence = FORMAT(probe->arena, "The PMU's cpumask names %zu CPUs.", seen);
	capability->fix =
		"Boot a kernel before 6.7, or one whose amd-uncore driver serves each die again.";
	capability->needs_administrator = true;
}

void diagnose_offer_simulator(struct probe *probe, struct plan_capability *capability)
{
	if (capability->quality != QUALITY_UNAVAILABLE)
		return;
	if (capability->fix)
		capability->alternative_at = strlen(capability->fix) + strlen(" ");
#ifdef HAVE_ZYDIS
	capability->fix =
		probe_join(probe, capability->fix,
			   capability->fix ? "Or estimate: `dramtally run --estimate ./app`"
					   : "Estimate: `dramtally run --estimate ./app`");
#endif
	capability->fix =
		probe_join(probe, capability->fix,
			   capability->fix ? "Or add a simulated run: `dramtally simulate ./app`"
					   : "Add a simulated run: `dramtally simulate ./app`");
}
