/* SPDX-License-Identifier: BSD-3-Clause */
#include <string.h>

#include "preload/common/base/layout.h"
#include "preload/common/base/text.h"
#include "preload/libexec/probe/common/system.h"
#include "preload/libexec/probe/diagnosis/diagnosis.h"

/* "... has no uncore_imc_N, and /proc/cpuinfo has the hypervisor flag." */
static const char *describe_lack(struct probe *probe, const char *pmu, const char *clause)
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

static const char *load_module(struct probe *probe, const char *module)
{
	return FORMAT(
		probe->arena,
		"As root: `modprobe %s` To keep it over a reboot: `echo %s >/etc/modules-load.d/%s.conf`",
		module, module, module);
}

static struct plan_capability blame_driver(struct probe *probe, const struct section *set)
{
	struct arena *arena = probe->arena;
	const char *name = set->option ?: "its option";
	struct kernel_option option =
		set->option ? system_find_option(probe, set->option) : (struct kernel_option){ 0 };
	bool present = option.value == 'y' || system_has_module(probe, set->module);
	const char *flag =
		set->flag ? FORMAT(arena, "/proc/cpuinfo has the %s flag", set->flag) : NULL;
	struct plan_capability capability = {
		.reason = "kernel_config",
		.evidence = probe_join(probe, describe_lack(probe, set->pmus.items[0], flag),
				       option.seen),
		.needs_administrator = true,
	};

	if (present) {
		capability.cause = FORMAT(
			arena,
			"The kernel has the %s driver (%s), but it found no memory controller: the kernel is older than the processor, or the firmware hides them.",
			set->module, name);
		capability.fix =
			"Boot a newer kernel, or have the firmware show the uncore's devices.";
	} else if (option.value == 'n') {
		capability.cause = FORMAT(arena, "The kernel was built without %s, the %s driver.",
					  name, set->module);
		capability.fix =
			FORMAT(arena, "Boot a kernel that is built with %s=m, then `modprobe %s`",
			       name, set->module);
	} else {
		/* A driver that loads itself, and has not, was left out of the node's image. */
		capability.reason = set->loads_itself ? "kernel_config" : "module_not_loaded";
		capability.cause = FORMAT(
			arena, "The memory controllers' driver, the %s module (%s), is not loaded.",
			set->module, name);
		capability.fix = load_module(probe, set->module);
		if (!set->loads_itself && system_paranoid(probe) > 0)
			capability.fix = probe_join(
				probe, capability.fix,
				"Ordinary users then also need the broker, or `sysctl -w kernel.perf_event_paranoid=0`");
	}
	return capability;
}

/*
 * Finds the memory set that names a kernel driver. Of several it takes the first, except that
 * Amazon's machines use arm-cmn.
 */
static const struct section *find_driven_set(struct probe *probe)
{
	const struct name_list *names = &probe->processor->sets[SECTION_MEMORY];
	bool is_amazon =
		text_equal(system_read(probe, "/sys/class/dmi/id/sys_vendor"), "Amazon EC2");
	const struct section *first = NULL;

	FOR_EACH(name, names->items, names->count) {
		const struct section *set = table_find(&probe->table, SECTION_MEMORY, *name);

		if (!set->module || (set->unless && pmu_find(&probe->pmus, set->unless)))
			continue;
		if (is_amazon && text_equal(set->module, "arm-cmn"))
			return set;
		first = first ?: set;
	}
	return first;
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
	return blame_driver(probe, set);
}

struct plan_capability diagnose_no_energy(struct probe *probe)
{
	const char *sign = system_virtual_sign(probe);

	if (probe->kind_count == 0)
		return diagnose_no_core_pmu(probe);
	if (sign || !probe->cpu.vendor[0] || pmu_find(&probe->pmus, "power") ||
	    system_has_module(probe, "rapl"))
		return (struct plan_capability){
			.reason = "no_pmu",
			.cause = "This machine has no counter of a package's energy.",
			.evidence = describe_lack(probe, "power/events/energy-pkg", sign),
			.fix = "Run on bare metal, on a processor with RAPL.",
		};
	return (struct plan_capability){
		.reason = "module_not_loaded",
		.cause = "The energy counters' driver, the rapl module, is not loaded.",
		.evidence = describe_lack(probe, "power", NULL),
		.fix = load_module(probe, "rapl"),
		.needs_administrator = true,
	};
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
