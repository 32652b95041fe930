/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <sys/types.h>

#include "preload/common/base/arena.h"
#include "preload/common/base/cpulist.h"

/* What the kernel tells of this process and of the node's load. */

/* Where a thread last ran, or -1. */
int procfs_last_cpu(pid_t tid);

/* A number that tells this process from any other of this boot, and that exec keeps. */
uint64_t procfs_lineage(void);

uint64_t procfs_peak_memory_bytes(void);

/*
 * The time that some CPUs have spent on anybody's work, in the two ways that the kernel tells it.
 * Ticks are a sample, and can all land on brief work; the time not idle is exact on most kernels,
 * but includes the time that a hypervisor took without saying so.
 */
struct busy_time {
	uint64_t by_ticks_ns;
	uint64_t not_idle_ns;
};

struct busy_time procfs_busy_time(const struct cpulist *cpus);

/* The lesser of the two. A sum falls when a CPU goes offline, which gives 0. */
uint64_t busy_time_between(struct busy_time from, struct busy_time to);

void procfs_for_each_thread(void (*visit)(pid_t tid));

/* Has the main thread ended, and left just so many others? Gives its status as wait() would. */
bool procfs_has_only_threads(unsigned int count, int *main_status);

/* By a signal or a debugger. */
bool procfs_is_stopped(pid_t pid);
