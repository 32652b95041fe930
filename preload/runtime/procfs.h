/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <sys/types.h>

#include "preload/base/arena.h"
#include "preload/base/cpulist.h"

/* What the kernel tells of this process and of the node's load. */

/* Where a thread last ran, or -1. */
int procfs_last_cpu(pid_t tid);

/* A number that tells this process from any other of this boot, and that exec keeps. */
uint64_t procfs_lineage(void);

uint64_t procfs_peak_memory_bytes(void);

/* The time that these CPUs have spent on anybody's work since boot. */
uint64_t procfs_busy_ns(const struct cpulist *cpus);

/* The process's threads, ours too, but not a main thread that has ended and waits for the rest. */
int procfs_running_threads(void);
