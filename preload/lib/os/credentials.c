/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/os/credentials.h"

#include "preload/common/base/macro.h"
#include "preload/lib/os/futex.h"

#define GROUPS_MAX 1024

static struct {
	uid_t users[3]; /* real, effective and saved */
	gid_t groups[3];
	gid_t further_groups[GROUPS_MAX];
	long further_count;
} published;

static atomic_uint version;

/* With more groups than fit, our threads get none of them. */
void credentials_publish(void)
{
	long count = KERNEL_CALL(SYS_getgroups, GROUPS_MAX, published.further_groups);

	published.further_count = MAX(count, 0);
	KERNEL_CALL(SYS_getresuid, &published.users[0], &published.users[1], &published.users[2]);
	KERNEL_CALL(SYS_getresgid, &published.groups[0], &published.groups[1],
		    &published.groups[2]);
	version++;
}

unsigned int credentials_version(void)
{
	return version;
}

/* Only root may set the groups, and it is either before the change of user or after. */
void credentials_adopt(void)
{
	for (int pass = 0; pass < 2; pass++) {
		KERNEL_CALL(SYS_setgroups, published.further_count, published.further_groups);
		KERNEL_CALL(SYS_setresgid, published.groups[0], published.groups[1],
			    published.groups[2]);
		KERNEL_CALL(SYS_setresuid, published.users[0], published.users[1],
			    published.users[2]);
	}
}
