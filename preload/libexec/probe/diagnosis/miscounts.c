/* SPDX-License-Identifier: BSD-3-Clause */
/* Events that open and run, and yet do not count rightly. */
#include "preload/libexec/probe/common/system.h"
#include "preload/libexec/probe/diagnosis/diagnosis.h"

static struct plan_capability blame_dead(struct probe *probe, const char *what, const char *names)
{
	bool is_virtual = system_virtual_sign(probe);

	return (struct plan_capability){
		.reason = "no_event",
		.cause = FORMAT(probe->arena,
				is_virtual ? "The hypervisor lets %s open, and count nothing."
					   : "The kernel lets %s open, and they count nothing.",
				what),
		.evidence = FORMAT(probe->arena, "%s ran through 1,000 additions and counted 0.",
				   names),
		.fix = is_virtual
			       ? "Run on bare metal, or in an instance that has a whole socket."
			       : "Stop any tool that programs the counters behind the kernel's back. If there is none, please report this as a bug.",
	};
}

struct plan_capability diagnose_dead_counters(struct probe *probe)
{
	struct plan_capability capability = blame_dead(probe, "the cores' events", "instructions");

	capability.obstacle = OBSTACLE_DEAD_COUNTERS;
	return capability;
}

struct plan_capability diagnose_dead_flops(struct probe *probe, const char *name)
{
	return blame_dead(probe, "the FLOP events", name);
}

void diagnose_some_dead_flops(struct probe *probe, const char *names,
			      struct plan_capability *capability)
{
	const char *source = capability->source;

	*capability = blame_dead(probe, "some FLOP events", names);
	capability->source = source;
	probe_weaken(probe, capability, BOUND_LOWER,
		     FORMAT(probe->arena, "The work of %s is left out.", names));
}

void diagnose_old_kernel(struct probe *probe, const char *release,
			 struct plan_capability *capability)
{
	probe_weaken(
		probe, capability, BOUND_NONE,
		"This kernel gives the FLOP event one counter where it needs two, and so miscounts.");
	capability->reason = "old_kernel";
	capability->evidence =
		FORMAT(probe->arena, "The kernel is %s, and takes four such events in one group.",
		       system_release(probe));
	capability->fix = FORMAT(
		probe->arena,
		"Use Linux %s or later, or a kernel that has the fix, as those from RHEL 8.4 on do.",
		release);
	capability->needs_administrator = true;
}
