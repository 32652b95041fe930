/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>

#include "preload/common/base/text.h"
#include "preload/libexec/probe/common/kernel.h"
#include "preload/libexec/probe/common/system.h"
#include "preload/libexec/probe/diagnosis/diagnosis.h"

/* An attempt that failed. */
struct attempt {
	const char *what;
	int error;
	bool whole_socket;
};

static const char *describe(struct probe *probe, const struct attempt *attempt)
{
	return FORMAT(probe->arena, "Opening %s gave '%s'.", attempt->what,
		      strerror(-attempt->error));
}

static struct plan_capability blame_paranoid(struct probe *probe, const struct attempt *attempt,
					     long level)
{
	const char *kept = probe->refusal == -EACCES ? "closes every counter to"
						     : "keeps the counters of whole sockets from";
	/* All fixes on a node ask for the same level, or one command would undo another. */
	bool opens_all = attempt->whole_socket || probe->memory.first;

	return (struct plan_capability){
		.reason = "paranoid",
		.obstacle = opens_all ? OBSTACLE_PARANOID_ABOVE_0 : OBSTACLE_PARANOID_ABOVE_2,
		.cause = FORMAT(probe->arena,
				"kernel.perf_event_paranoid is %ld, which %s ordinary users.",
				level, kept),
		.evidence = describe(probe, attempt),
		.fix = FORMAT(
			probe->arena,
			"As root, and in /etc/sysctl.d to keep it%s: `sysctl -w kernel.perf_event_paranoid=%d`",
			opens_all && probe->refusal < 0 ? " (2 would do for FLOPs and an estimate)"
							: "",
			opens_all ? 0 : 2),
		.needs_administrator = true,
	};
}

static struct plan_capability blame_seccomp(struct probe *probe)
{
	return (struct plan_capability){
		.reason = "seccomp",
		.obstacle = OBSTACLE_SECCOMP,
		.cause = "A seccomp filter forbids perf_event_open, as containers do by default.",
		.evidence = FORMAT(
			probe->arena,
			"Even a software event is refused ('%s'), and /proc/self/status has 'Seccomp: 2'.",
			strerror(-probe->refusal)),
		.fix = "Start the container with Docker's `--cap-add PERFMON` or with Docker's or Podman's `--security-opt seccomp=unconfined`",
	};
}

static struct plan_capability blame_policy(struct probe *probe, const struct attempt *attempt)
{
	return (struct plan_capability){
		.reason = "security_policy",
		.obstacle = OBSTACLE_SECURITY_POLICY,
		.cause = "A security module, such as SELinux, or a sandbox forbids the event.",
		.evidence =
			FORMAT(probe->arena, "%s kernel.perf_event_paranoid (%ld) would allow it.",
			       describe(probe, attempt), system_paranoid(probe)),
		.fix = "Allow perf_event in the policy. As root, this finds the denial: `ausearch -m avc -ts recent`",
		.needs_administrator = true,
	};
}

static struct plan_capability blame_kernel(struct probe *probe, const struct attempt *attempt)
{
	return (struct plan_capability){
		.reason = "kernel_config",
		.obstacle = OBSTACLE_NO_PERF_EVENTS,
		.cause = "This kernel, or the sandbox that stands in for it, has no perf events.",
		.evidence = probe_join(probe, describe(probe, attempt),
				       system_find_option(probe, "CONFIG_PERF_EVENTS").seen),
		.fix = "Boot a kernel that is built with CONFIG_PERF_EVENTS=y.",
		.needs_administrator = true,
	};
}

/* These two return a sentence if there is a sign of the tool, and otherwise NULL. */
static const char *find_vtune(struct probe *probe)
{
	static const char *const modules[] = { "sep5", "sep4_1", "sep4_0", "socperf3", "pax" };

	FOR_EACH(module, modules, ARRAY_SIZE(modules))
		if (system_has_module(probe, *module))
			return FORMAT(probe->arena, "VTune's driver %s is loaded.", *module);
	return NULL;
}

static const char *find_likwid(struct probe *probe)
{
	static const char *const locks[] = { "/run/likwid.lock", "/var/run/likwid.lock" };

	FOR_EACH(lock, locks, ARRAY_SIZE(locks))
		if (system_has(probe, *lock))
			return FORMAT(probe->arena, "LIKWID's lock %s is there.", *lock);
	return NULL;
}

static struct plan_capability blame_other_tools(struct probe *probe, const char *cause,
						const char *evidence)
{
	const char *vtune = find_vtune(probe);
	const char *tools = probe_join(probe, vtune, find_likwid(probe));

	return (struct plan_capability){
		.reason = "counters_busy",
		.obstacle = OBSTACLE_COUNTERS_PINNED,
		.cause = probe_join(probe, cause, tools),
		.evidence = evidence,
		.fix = probe_join(
			probe,
			"Stop the tool that holds them. As root, this finds its process: `find /proc/[0-9]*/fd -lname '*perf_event*'`",
			vtune ? "VTune's script rmmod-sep unloads its drivers." : NULL),
		.needs_administrator = true,
	};
}

void diagnose_crowding(struct probe *probe, size_t groups, struct plan_capability *capability)
{
	const char *source = capability->source;

	*capability = blame_other_tools(
		probe,
		"Another tool holds some of the counters, and our events are multiplexed on the rest.",
		FORMAT(probe->arena, "Groups that opened did not run until split into %zu.",
		       groups));
	capability->obstacle = OBSTACLE_COUNTERS_SHARED;
	capability->source = source;
}

static struct plan_capability blame_descriptors(struct probe *probe, const struct attempt *attempt)
{
	return (struct plan_capability){
		.reason = "descriptor_limit",
		.obstacle = OBSTACLE_NO_DESCRIPTOR,
		.cause = "The limit on open files leaves no descriptor for the event.",
		.evidence = describe(probe, attempt),
		.fix = "Raise the limit before the job starts: `ulimit -n 4096`",
	};
}

static struct plan_capability blame_event(struct probe *probe, const struct attempt *attempt)
{
	const char *sign = system_virtual_sign(probe);

	return (struct plan_capability){
		.reason = "no_event",
		.obstacle = OBSTACLE_EVENT_REFUSED,
		.cause =
			sign ? "This virtual machine does not offer the event."
			     : "The kernel does not take the event that the processor table names.",
		.evidence = describe(probe, attempt),
		.fix = sign ? "Run on bare metal."
			    : "Correct the entry in a site's table (docs/processors.md), or use a newer kernel.",
		.needs_administrator = !sign,
	};
}

/*
 * The errno alone would mislead. A seccomp filter may return any errno, and the kernel checks
 * perf_event_paranoid before it knows whether the event exists.
 */
static struct plan_capability explain(struct probe *probe, const struct attempt *attempt)
{
	long level = system_paranoid(probe);
	long allowed = attempt->whole_socket && probe->refusal == 0 ? 0 : 2;
	int error = -attempt->error;

	if (error == EMFILE || error == ENFILE)
		return blame_descriptors(probe, attempt);
	if (probe->refusal < 0 && system_is_filtered(probe) && kernel_filter_forbids_events())
		return blame_seccomp(probe);
	if (error == EACCES && level > allowed)
		return blame_paranoid(probe, attempt, level);
	if (error == EACCES || error == EPERM)
		return blame_policy(probe, attempt);
	if (probe->refusal < 0)
		return blame_kernel(probe, attempt);
	if (error == EBUSY)
		return blame_other_tools(probe, "Another tool has pinned the counters.",
					 FORMAT(probe->arena,
						"%s opened, but its running time stayed at 0.",
						attempt->what));
	return blame_event(probe, attempt);
}

struct plan_capability diagnose_thread_event(struct probe *probe, const char *name, int error)
{
	if (probe->kind_count == 0)
		return diagnose_no_core_pmu(probe);
	return explain(probe, &(struct attempt){ name, error, false });
}

struct plan_capability diagnose_socket_event(struct probe *probe, const struct plan_event *event,
					     int error)
{
	const char *what = FORMAT(probe->arena, "%s on %s", event->name, event->channel);

	return explain(probe, &(struct attempt){ what, error, true });
}
