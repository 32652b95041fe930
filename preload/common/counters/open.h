/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <sys/types.h>

#include "preload/common/plan/plan.h"

/*
 * How a planned event is opened. The probe proves a plan with the same calls that the library
 * follows it with. Both return a descriptor or -errno. Nothing counts until the event, or its
 * finished group's leader, gets PERF_EVENT_IOC_ENABLE.
 */

/* In user mode only. The leader is -1 for a group's first event. */
int plan_open_thread_event(const struct plan_event *event, pid_t tid, int leader);

int plan_open_socket_event(const struct plan_event *event, unsigned int cpu);

/*
 * How many descriptors threads' events may reach under this limit on open files. The top of the
 * table is left for the election, for a socket taken over, and for /proc.
 */
static inline int plan_usable_descriptors(uint64_t limit)
{
	return (int)MIN(limit - MIN(limit / 8, 128), INT32_MAX);
}

/* What read() gives for a group's leader. */
struct group_reading {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t values[PLAN_THREAD_EVENTS_MAX];
};

/* What read() gives for a socket's event. */
struct event_reading {
	uint64_t value;
	uint64_t enabled_ns;
	uint64_t running_ns;
};
