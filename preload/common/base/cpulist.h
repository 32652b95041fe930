/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Sets of CPUs, and the kernel's way of writing them: "0-3,8". */

#define CPULIST_MAX 4096

struct cpulist {
	uint64_t words[CPULIST_MAX / 64];
};

static inline bool cpulist_has(const struct cpulist *list, unsigned int cpu)
{
	return cpu < CPULIST_MAX && (list->words[cpu / 64] >> cpu % 64 & 1);
}

static inline void cpulist_add(struct cpulist *list, unsigned int cpu)
{
	if (cpu < CPULIST_MAX)
		list->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

/* The lowest CPU above "after" (-1 for the first), or -1 if there is none. */
int cpulist_next(const struct cpulist *list, int after);
unsigned int cpulist_count(const struct cpulist *list);

/* 0 or -EINVAL. An empty text is an empty list. */
int cpulist_parse(struct cpulist *list, const char *text);
/* 0, or -ENAMETOOLONG with as many whole ranges as fit. */
int cpulist_format(const struct cpulist *list, char *text, size_t size);
/* Where a thread (0: the calling one) may run. 0 or -errno. */
int cpulist_of_thread(struct cpulist *list, pid_t tid);
