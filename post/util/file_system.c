/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/util/file_system.h"

#include <stdint.h>
#include <sys/vfs.h>

#include "preload/common/base/macro.h"

bool file_system_is_remote(const char *path)
{
	/* NFS, Lustre, GPFS, BeeGFS, CephFS, PanFS, Weka, SMB twice, AFS and FUSE. */
	static const uint32_t types[] = { 0x6969,     0x0bd00bd0, 0x47504653, 0x19830326,
					  0x00c36400, 0xaad7aaea, 0x18031977, 0xff534d42,
					  0xfe534d42, 0x5346414f, 0x65735546 };
	struct statfs system;

	if (statfs(path, &system) < 0)
		return false;
	FOR_EACH(type, types, ARRAY_SIZE(types))
		if ((uint32_t)system.f_type == *type)
			return true;
	return false;
}
