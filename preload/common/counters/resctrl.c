/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/counters/resctrl.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "preload/common/base/text.h"

int resctrl_open(const struct plan_event *event)
{
	char path[PATH_MAX];
	int fd = text_format(path, sizeof(path), RESCTRL_GROUPS "/%s", event->channel);

	if (fd < 0)
		return fd;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

bool resctrl_read(int fd, uint64_t *bytes)
{
	char text[32];
	ssize_t length = pread(fd, text, sizeof(text) - 1, 0);

	text[MAX(length, 0)] = '\0';
	return text_to_u64(text_trim(text), bytes) == 0;
}
