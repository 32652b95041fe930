/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/profile/usage.h"

#include <sys/resource.h>

#include "preload/common/base/text.h"
#include "preload/lib/libc/kernel.h"

static struct dump_usage first, latest;

static uint64_t number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

/* The process's own file would have our reads too. */
void usage_update(void)
{
	struct rusage resources = {};
	char text[256];

	if (KERNEL_CALL(SYS_getrusage, RUSAGE_SELF, &resources) == 0)
		latest.page_faults = (uint64_t)(resources.ru_minflt + resources.ru_majflt);
	if (text_read_file(text, sizeof(text), "/proc/self/task/%d/io", getpid()) < 0)
		return;
	latest.io_calls = number_after(text, "syscr:") + number_after(text, "syscw:");
	latest.io_bytes = number_after(text, "rchar:") + number_after(text, "wchar:");
}

void usage_begin(void)
{
	latest = (struct dump_usage){ 0 };
	usage_update();
	first = latest;
}

void usage_describe(struct dump_usage *usage)
{
	usage->page_faults = latest.page_faults - first.page_faults;
	usage->io_calls = latest.io_calls - first.io_calls;
	usage->io_bytes = latest.io_bytes - first.io_bytes;
}
