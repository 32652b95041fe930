/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/counters/broker_obstacle.h"

#include <endian.h>
#include <errno.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "preload/common/base/text.h"

/* From Linux 5.8. Before that, cap_sys_admin is what opens a memory controller. */
#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif

static bool permits(const struct vfs_ns_cap_data *file, int capability)
{
	return le32toh(file->data[CAP_TO_INDEX(capability)].permitted) & CAP_TO_MASK(capability);
}

/* The capability for counters that the file confers on its process, or -1. */
static int file_capability(const char *path)
{
	struct vfs_ns_cap_data file = { 0 };

	if (getxattr(path, "security.capability", &file, sizeof(file)) < 0 ||
	    !(le32toh(file.magic_etc) & VFS_CAP_FLAGS_EFFECTIVE))
		return -1;
	if (permits(&file, CAP_PERFMON))
		return CAP_PERFMON;
	return permits(&file, CAP_SYS_ADMIN) ? CAP_SYS_ADMIN : -1;
}

/* Only the initial user namespace maps all 2^32 - 1 user ids. */
static bool in_user_namespace(void)
{
	char map[256];

	return text_read_file(map, sizeof(map), "/proc/self/uid_map") >= 0 &&
	       !text_ends_with(map, " 4294967295");
}

static bool on_nosuid_mount(const char *path)
{
	struct statvfs mount;

	return statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID);
}

static bool is_traced(void)
{
	char status[4096];

	return text_read_file(status, sizeof(status), "/proc/self/status") > 0 &&
	       strstr(status, "\nTracerPid:\t") && !strstr(status, "\nTracerPid:\t0\n");
}

enum broker_obstacle broker_find_obstacle(const char *path)
{
	int capability = file_capability(path);

	if (access(path, F_OK) < 0 && errno == ENOENT)
		return BROKER_MISSING;
	if (capability < 0)
		return BROKER_NO_CAPABILITY;
	if (access(path, X_OK) < 0)
		return BROKER_NOT_IN_GROUP;
	if (in_user_namespace())
		return BROKER_USER_NAMESPACE;
	if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
		return BROKER_NO_NEW_PRIVS;
	if (on_nosuid_mount(path))
		return BROKER_NOSUID;
	if (prctl(PR_CAPBSET_READ, capability, 0, 0, 0) == 0)
		return BROKER_BOUNDING_SET;
	return is_traced() ? BROKER_TRACED : BROKER_UNHINDERED;
}
