/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/table/processor_table.h"

/* An event to open on one CPU of its PMU's cpumask. */
struct socket_event {
	struct socket_event *next;
	struct plan_event event;
	unsigned int cpu;
};

/* A processor's memory events on this machine. */
struct memory_events {
	struct socket_event *first;
	/* For each kind of memory, the first of the processor's sets that the kernel offers. */
	const struct section *sets[MEMORY_KIND_COUNT];
	const struct pmu *pmus[MEMORY_KIND_COUNT]; /* the first of each set's */

	/* The last event that could not be encoded for a PMU of its set. */
	struct encode_failure {
		const struct pmu *pmu;
		const struct section *set;
		const struct table_event *entry;
	} encode_failure;
};

/* 0, with or without events, or -ENOMEM. */
int memory_find(struct memory_events *found, const struct table *table,
		const struct section *processor, const struct pmu_list *pmus, struct arena *arena);

/* The same from the built-in table alone, for the broker. */
int memory_find_builtin(struct memory_events *found, const char *root, struct arena *arena);
