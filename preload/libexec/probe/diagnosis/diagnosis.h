/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/counters/broker_obstacle.h"
#include "preload/libexec/probe/common/context.h"

/*
 * Puts a failure into words: its cause, the evidence, and the fix. A command in a fix stands
 * between backquotes. A capability that these functions return has QUALITY_UNAVAILABLE.
 */

/* refusal.c: an event did not open, or (-EBUSY) did not run. */
struct plan_capability diagnose_thread_event(struct probe *probe, const char *name, int error);
struct plan_capability diagnose_socket_event(struct probe *probe, const struct plan_event *event,
					     int error);
/* The events run, but in more groups than they would if nobody else held counters. */
void diagnose_crowding(struct probe *probe, size_t groups, struct plan_capability *capability);

/* absence.c: there is nothing to open. */
struct plan_capability diagnose_no_core_pmu(struct probe *probe);
struct plan_capability diagnose_no_controllers(struct probe *probe);
struct plan_capability diagnose_encode_failure(struct probe *probe,
					       const struct encode_failure *encode_failure);
struct plan_capability diagnose_no_energy(struct probe *probe);
struct plan_capability diagnose_no_flop_event(struct probe *probe, const char *cause);
/* The task completes the phrase "which events ...", as "count FLOPs" does. */
struct plan_capability diagnose_unknown_processor(struct probe *probe, const char *task);
void diagnose_hidden_dies(struct probe *probe, size_t seen, size_t dies,
			  struct plan_capability *capability);
/* Adds the simulator to the fix of a figure that is unavailable. */
void diagnose_offer_simulator(struct probe *probe, struct plan_capability *capability);

/* "... has no uncore_imc_N, and /proc/cpuinfo has the hypervisor flag." The clause may be NULL. */
const char *describe_lack(struct probe *probe, const char *pmu, const char *clause);

/* drivers.c: the hardware should be there, and the kernel shows no PMU for it. */
struct plan_capability diagnose_memory_driver(struct probe *probe, const struct section *set);
struct plan_capability diagnose_energy_driver(struct probe *probe);

/* miscounts.c: what opens counts wrongly, or nothing. */
struct plan_capability diagnose_dead_counters(struct probe *probe);
struct plan_capability diagnose_dead_flops(struct probe *probe, const char *name);
void diagnose_some_dead_flops(struct probe *probe, const char *names,
			      struct plan_capability *capability);
void diagnose_old_kernel(struct probe *probe, const char *release,
			 struct plan_capability *capability);

/* broker.c */
struct broker_trial {
	const char *path;
	enum broker_obstacle obstacle;
	int error; /* of its events, if it was run */
};

/* If perf_event_paranoid is the obstacle, adds why the broker did not help, and how it could. */
void diagnose_broker(struct probe *probe, const struct broker_trial *trial,
		     struct plan_capability *capability);
