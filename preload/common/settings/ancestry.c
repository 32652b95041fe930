/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/settings/ancestry.h"

#include <errno.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/proc_stat.h"
#include "preload/common/base/text.h"

#define GENERATIONS_MAX 32

int birth_of_process(struct birth *birth, pid_t pid)
{
	char stat[PROC_STAT_BYTES];
	int64_t start_ticks;

	if (text_read_file(stat, sizeof(stat), "/proc/%d/stat", pid) < 0)
		return -ESRCH;
	start_ticks = proc_stat_number(stat, PROC_STAT_START_TIME);
	if (start_ticks < 0)
		return -ESRCH;
	birth->parent = (pid_t)proc_stat_number(stat, PROC_STAT_PARENT);
	birth->since_boot_ns = start_ticks * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
	return 0;
}

static bool has_option(pid_t pid, const char *option, char *value, size_t size)
{
	char words[1024];
	ssize_t length = text_read_file(words, sizeof(words), "/proc/%d/cmdline", pid);

	for (ssize_t at = 0, next; at < length; at = next) {
		next = at + (ssize_t)strlen(words + at) + 1;
		if (next < length && text_equal(words + at, option))
			return text_format(value, size, "%s", words + next) == 0;
	}
	return false;
}

pid_t ancestor_with_option(const char *option, char *value, size_t size)
{
	struct birth birth = { .parent = getppid() };

	for (int generation = 0; generation < GENERATIONS_MAX && birth.parent > 0; generation++) {
		if (has_option(birth.parent, option, value, size))
			return birth.parent;
		if (birth_of_process(&birth, birth.parent) < 0)
			break;
	}
	return -ESRCH;
}
