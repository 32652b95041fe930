/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/counters/open.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

static struct perf_event_attr describe(const struct plan_event *event)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = event->type,
		.config = event->config,
		.config1 = event->config1,
		.config2 = event->config2,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
}

static int open_event(struct perf_event_attr *attr, pid_t tid, int cpu, int leader)
{
	long fd = syscall(SYS_perf_event_open, attr, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int plan_open_thread_event(const struct plan_event *event, pid_t tid, int leader)
{
	struct perf_event_attr attr = describe(event);

	attr.read_format |= PERF_FORMAT_GROUP;
	attr.exclude_kernel = 1;
	attr.exclude_hv = 1;
	attr.disabled = leader < 0;
	return open_event(&attr, tid, -1, leader);
}

/* No exclude_* bit is set: memory PMUs refuse them, with an EINVAL that hides an EACCES. */
int plan_open_socket_event(const struct plan_event *event, unsigned int cpu)
{
	struct perf_event_attr attr = describe(event);

	attr.disabled = 1;
	return open_event(&attr, -1, (int)cpu, -1);
}
