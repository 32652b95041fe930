/* SPDX-License-Identifier: BSD-3-Clause */
/* Why a kernel driver has registered no PMU: it is not built, not loaded, or found nothing. */
#include "preload/libexec/probe/common/system.h"
#include "preload/libexec/probe/diagnosis/diagnosis.h"

struct driver {
	const char *of;	    /* as in "the memory controllers' driver" */
	const char *device; /* as in "it found no memory controller" */
	const char *module;
	const char *option; /* may be NULL */
	bool loads_itself;
	const char *evidence;
};

static const char *name_option(const struct driver *driver)
{
	return driver->option ?: "its option";
}

static const char *load_module(struct probe *probe, const char *module)
{
	return FORMAT(
		probe->arena,
		"As root: `modprobe %s` To keep it over a reboot: `echo %s >/etc/modules-load.d/%s.conf`",
		module, module, module);
}

static void blame_age(struct probe *probe, const struct driver *driver,
		      struct plan_capability *capability)
{
	capability->cause = FORMAT(
		probe->arena,
		"The kernel has the %s driver (%s), but it found no %s: the kernel is older than the processor, or the firmware hides them.",
		driver->module, name_option(driver), driver->device);
	capability->fix = "Boot a newer kernel, or have the firmware show the uncore's devices.";
}

static void blame_build(struct probe *probe, const struct driver *driver,
			struct plan_capability *capability)
{
	capability->cause = FORMAT(probe->arena, "The kernel was built without %s, the %s driver.",
				   name_option(driver), driver->module);
	capability->fix =
		FORMAT(probe->arena, "Boot a kernel that is built with %s=m, then `modprobe %s`",
		       name_option(driver), driver->module);
}

static void blame_loading(struct probe *probe, const struct driver *driver,
			  struct plan_capability *capability)
{
	capability->reason = "module_not_loaded";
	capability->cause =
		FORMAT(probe->arena, "The %s driver, the %s module (%s), is not loaded.",
		       driver->of, driver->module, name_option(driver));
	capability->fix = load_module(probe, driver->module);
	if (system_paranoid(probe) > 0)
		capability->fix = probe_join(
			probe, capability->fix,
			"Ordinary users then also need the broker, or `sysctl -w kernel.perf_event_paranoid=0`");
}

/*
 * A module that does not know the processor, or finds no device, fails to load and leaves no trace
 * in /sys/module. So the absence of one that loads itself says little, unless its file is missing.
 */
static void blame_self_loading(struct probe *probe, const struct driver *driver,
			       struct plan_capability *capability)
{
	bool is_missing = system_lacks_module_file(probe, driver->module);

	capability->cause = FORMAT(
		probe->arena, "The %s driver, the %s module (%s), %s", driver->of, driver->module,
		name_option(driver),
		is_missing
			? "is not installed on this node."
			: "loads itself wherever it knows the processor and finds its counters, and it has not. Most likely the kernel is older than the processor.");
	capability->fix = FORMAT(
		probe->arena,
		is_missing
			? "Add it to the node's image (Ubuntu has it in linux-modules-extra), and then, as root: `modprobe %s`"
			: "Boot a newer kernel if this, as root, answers 'No such device': `modprobe %s`",
		driver->module);
}

static struct plan_capability blame_driver(struct probe *probe, const struct driver *driver)
{
	struct kernel_option option = driver->option ? system_find_option(probe, driver->option)
						     : (struct kernel_option){ 0 };
	struct plan_capability capability = {
		.reason = "kernel_config",
		.evidence = probe_join(probe, driver->evidence, option.seen),
		.needs_administrator = true,
	};

	if (option.value == 'y' || system_has_module(probe, driver->module))
		blame_age(probe, driver, &capability);
	else if (option.value == 'n')
		blame_build(probe, driver, &capability);
	else if (driver->loads_itself)
		blame_self_loading(probe, driver, &capability);
	else
		blame_loading(probe, driver, &capability);
	return capability;
}

/* A driver may have had another name before some release. A backport has the new one. */
static void take_former_name(struct probe *probe, const struct name_list *formerly,
			     struct driver *driver)
{
	char value = driver->option ? system_find_option(probe, driver->option).value : '\0';

	if (formerly->count != 3 || !system_is_older(probe, formerly->items[0]) || value == 'y' ||
	    value == 'm')
		return;
	driver->module = formerly->items[1];
	driver->option = formerly->items[2];
}

struct plan_capability diagnose_memory_driver(struct probe *probe, const struct section *set)
{
	const char *flag =
		set->flag ? FORMAT(probe->arena, "/proc/cpuinfo has the %s flag", set->flag) : NULL;
	struct driver driver = {
		"memory controllers'", "memory controller",
		set->module,	       set->option,
		set->loads_itself,     describe_lack(probe, set->pmus.items[0], flag),
	};

	take_former_name(probe, &set->formerly, &driver);
	return blame_driver(probe, &driver);
}

struct plan_capability diagnose_energy_driver(struct probe *probe)
{
	struct driver driver = {
		"energy counters'",
		"energy counter",
		"rapl",
		"CONFIG_PERF_EVENTS_INTEL_RAPL",
		true,
		describe_lack(probe, "power", NULL),
	};

	/* The module got its present name in Linux 5.8, and in distributions' backports. */
	if (system_is_older(probe, "5.8") && !system_has_module(probe, "rapl") &&
	    !system_has_module_file(probe, "rapl"))
		driver.module = "intel-rapl-perf";
	return blame_driver(probe, &driver);
}
