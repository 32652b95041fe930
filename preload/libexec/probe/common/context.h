/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/support/alloc.h"
#include "preload/libexec/table/memory_events.h"

#define CORE_KINDS_MAX 4

/* A processor has one kind of core, unless it is a hybrid. */
struct core_kind {
	const struct pmu *pmu;
	uint32_t type;
	struct cpulist cpus; /* empty unless it is a hybrid */
};

/* What is known of the node, and the plan as it grows. */
struct probe {
	struct arena *arena;
	const char *root;
	bool is_thorough; /* no job waits for it, so it can see whether sockets' events run */
	struct cpu_identity cpu;
	struct pmu_list pmus;
	struct core_kind kinds[CORE_KINDS_MAX];
	size_t kind_count;
	int refusal;	     /* the -errno with which even a software event is refused, or 0 */
	bool counts_nothing; /* the cores' counters run, and not even instructions are counted */

	struct table table;
	const struct section *processor;
	size_t fills_given_up; /* how many of its sets of fills do not count here */
	size_t first_fill;     /* the fills that were scheduled lie between these two marks */
	size_t end_of_fills;
	bool counts_sums; /* the FLOP set's sums stand for their parts */
	struct memory_events memory;

	struct event_list *event_list; /* made when it is first needed */
	struct schedule *schedule;
	struct plan plan;
};

void probe_add_note(struct probe *probe, const char *code, const char *message);
/* The sentences that are not NULL, one after the other. */
const char *probe_join(struct probe *probe, const char *first, const char *second);
/* Lowers a capability to an estimate, and appends the cause to its own. */
void probe_weaken(struct probe *probe, struct plan_capability *capability, enum bound bound,
		  const char *cause);
