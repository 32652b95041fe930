/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <sys/types.h>

#include "preload/common/plan/plan.h"

/*
 * Opening the events of a plan. The probe tests a plan with the same calls that the library later
 * uses. Both return a descriptor or -errno. Nothing counts until the event, or the leader of its
 * complete group, gets PERF_EVENT_IOC_ENABLE.
 */

/* In user mode only. The leader is -1 for a group's first event. */
int plan_open_thread_event(const struct plan_event *event, pid_t tid, int leader);

int plan_open_socket_event(const struct plan_event *event, unsigned int cpu);

/*
 * How many descriptors the threads' events may use, under this limit on open files. The rest are
 * kept for the election's sockets, for taking over a domain from a reader that died, and for files
 * in /proc.
 */
static inline int plan_usable_descriptors(uint64_t limit)
{
	return (int)MIN(limit - MIN(limit / 8, 128), INT32_MAX);
}

/* The limit holds for each table of descriptors, and a process has up to so many for its threads.
 */
#define COUNTER_TABLES_MAX 64

/* What read() gives for a group's leader. */
struct group_reading {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t values[PLAN_THREAD_EVENTS_MAX + 1]; /* a leader that samples has one too */
};

/* What read() gives for a socket's event. */
struct event_reading {
	uint64_t value;
	uint64_t enabled_ns;
	uint64_t running_ns;
};
