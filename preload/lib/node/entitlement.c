/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/node/entitlement.h"

#include <limits.h>
#include <sys/stat.h>

#include "preload/common/base/layout.h"
#include "preload/common/base/text.h"
#include "preload/common/counters/broker_protocol.h"
#include "preload/lib/node/rendezvous.h"

/* A user in more groups than this is turned away, and opens counters of their own. */
#define GROUPS_MAX 1024

static bool is_open_to_all(void)
{
	char level[16];

	return text_read_file(level, sizeof(level), "/proc/sys/kernel/perf_event_paranoid") > 0 &&
	       strtol(level, NULL, 10) <= 0;
}

static bool is_in_group(int fd, gid_t wanted)
{
	gid_t groups[GROUPS_MAX];
	socklen_t size = sizeof(groups);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) < 0)
		size = 0;
	FOR_EACH(group, groups, size / sizeof(gid_t))
		if (*group == wanted)
			return true;
	return rendezvous_peer(fd).gid == wanted;
}

static bool may_run_broker(int fd)
{
	char path[PATH_MAX];
	struct stat broker;

	if (layout_path(path, LAYOUT_LIBEXEC, BROKER_PROGRAM) < 0 || stat(path, &broker) < 0)
		return false;
	return broker.st_mode & (is_in_group(fd, broker.st_gid) ? S_IXGRP : S_IXOTH);
}

bool peer_is_entitled(int fd, bool through_broker)
{
	return rendezvous_peer(fd).uid == geteuid() || is_open_to_all() ||
	       (through_broker && may_run_broker(fd));
}
