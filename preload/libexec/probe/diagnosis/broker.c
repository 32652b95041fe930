/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>
#include <sys/stat.h>

#include "preload/common/base/text.h"
#include "preload/libexec/probe/common/system.h"
#include "preload/libexec/probe/diagnosis/diagnosis.h"

#define CAP_PERFMON_NUMBER 38

struct hindrance {
	const char *cause;
	const char *remedy;
};

static const struct hindrance hindrances[] = {
	[BROKER_USER_NAMESPACE] = {
		"The broker is powerless here: in a user namespace its capability does not reach the host.",
		"Or, for the broker, run outside the container's user namespace.",
	},
	[BROKER_NO_NEW_PRIVS] = {
		"The broker is powerless here: no_new_privs is set, so it cannot gain its capability.",
		"Or, for the broker, run without no_new_privs, which containers and sandboxes set.",
	},
	[BROKER_NOSUID] = {
		"The broker is powerless here: its file system is mounted nosuid, which voids its capability.",
		"Or, for the broker, install dramtally on a file system that is mounted without nosuid.",
	},
	[BROKER_BOUNDING_SET] = {
		"The broker is powerless here: the capability bounding set lacks cap_perfmon.",
		"Or, for the broker, start the container with `--cap-add PERFMON`",
	},
	[BROKER_TRACED] = {
		"The broker is powerless here: a traced process cannot gain a capability.",
		"Or, for the broker, run without the debugger or tracer.",
	},
};

static const char *how_to_set_up(struct probe *probe, const char *path)
{
	const char *name = text_base_name(path);
	long last = strtol(system_read(probe, "/proc/sys/kernel/cap_last_cap"), NULL, 10);

	return FORMAT(
		probe->arena,
		"Or give your group the broker: `cd %.*s && chgrp %s %s && chmod 750 %s && setcap %s=ep %s`",
		(int)(name - path - 1), path, system_group_name(probe, getgid()), name, name,
		last > 0 && last < CAP_PERFMON_NUMBER ? "cap_sys_admin" : "cap_perfmon", name);
}

static struct hindrance blame_group(struct probe *probe, const char *path)
{
	struct stat status = { 0 };
	const char *group;

	stat(path, &status);
	group = system_group_name(probe, status.st_gid);
	return (struct hindrance){
		FORMAT(probe->arena, "The broker is set up, but you are not in its group (%s).",
		       group),
		FORMAT(probe->arena, "Or add the user to the broker's group: `usermod -aG %s %s`",
		       group, system_user_name(probe, getuid())),
	};
}

static struct hindrance find_hindrance(struct probe *probe, const struct broker_trial *trial)
{
	bool is_set_up =
		trial->obstacle != BROKER_MISSING && trial->obstacle != BROKER_NO_CAPABILITY;

	if (probe->refusal == -EACCES)
		return (struct hindrance){
			"The broker does not help at this level: Debian 12's kernel asks for more than its cap_perfmon.",
		};
	if (probe->plan.table_file && (!is_set_up || trial->obstacle == BROKER_UNHINDERED))
		return (struct hindrance){
			FORMAT(probe->arena,
			       "The broker cannot serve events that a site added by file (%s).",
			       probe->plan.table_file),
		};
	if (trial->obstacle == BROKER_MISSING)
		return (struct hindrance){ NULL, "Or install the broker (docs/access-admin.md)." };
	if (trial->obstacle == BROKER_NO_CAPABILITY)
		return (struct hindrance){ NULL, how_to_set_up(probe, trial->path) };
	if (trial->obstacle == BROKER_NOT_IN_GROUP)
		return blame_group(probe, trial->path);
	if (trial->obstacle != BROKER_UNHINDERED)
		return hindrances[trial->obstacle];
	return (struct hindrance){
		FORMAT(probe->arena, "The broker is set up, but gave '%s'.",
		       strerror(-trial->error)),
		"Or install the broker of this release, and set it up again (docs/access-admin.md).",
	};
}

void diagnose_broker(struct probe *probe, const struct broker_trial *trial,
		     struct plan_capability *capability)
{
	struct hindrance hindrance;

	if (!text_equal(capability->reason, "paranoid"))
		return;
	hindrance = find_hindrance(probe, trial);
	capability->cause = probe_join(probe, capability->cause, hindrance.cause);
	capability->fix = probe_join(probe, capability->fix, hindrance.remedy);
}
