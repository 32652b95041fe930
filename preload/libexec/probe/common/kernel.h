/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/cpulist.h"
#include "preload/common/counters/broker_obstacle.h"
#include "preload/common/counters/open.h"

/*
 * All that the probe asks of the kernel, other than to read files. The tests link another kernel
 * in the place of kernel.c, which plays a machine that they describe. Failure is -errno.
 */

/* What goes before /sys, /proc and /boot. */
const char *kernel_root(void);

/* May this process open any event at all? It asks for one that needs no hardware. */
int kernel_try_events(bool filtered);
/* Under a seccomp filter: is it the filter that refuses, and not something behind it? */
bool kernel_filter_forbids_events(void);

/* For the calling thread. The leader is -1 for a group's first event. */
int kernel_open_thread_event(const struct plan_event *event, int leader);
/* Each of fds[0 .. event_count) becomes a descriptor or -errno. */
void kernel_open_domain(const struct plan_domain *domain, bool through_broker, int *fds);
void kernel_enable(int fd, bool enable);
/* Of a group, the value is the leader's. */
int kernel_read(int fd, bool is_group, struct event_reading *reading);
void kernel_close(int fd);

/* False if the cpuset has none of these CPUs. */
bool kernel_move_to(const struct cpulist *cpus);
/* The length of this thread's SVE vectors, or 128 without SVE. */
unsigned int kernel_vector_bits(void);
enum broker_obstacle kernel_broker_obstacle(const char *path);
