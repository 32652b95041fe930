/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <linux/perf_event.h>

/*
 * Stand-in PMUs for an emulated machine. The kernel's own perf core does the permissions, groups
 * and multiplexing; these only hand out counters and advance them at known rates.
 */

#define SIGNALS_MAX 64 /* an event keeps those that it counts as the bits of a word */
#define COUNTERS_MAX 32
#define FIXED_MAX 4
#define FILES_MAX 32

/* Something that happens in the hardware, and the code that selects it. */
struct standin_signal {
	const char *name;
	u64 config;
	u64 config1;
	u64 combinable; /* the bits of config in which other signals may be selected as well */
	u64 rate;	/* each microsecond */
	u64 step;	/* added to the rate for each step of the PMU's number */
	u64 counters;	/* how many it occupies */
	bool is_dead;	/* its events open and run, and count nothing */
};

/* The events that are on the counters of one CPU, or of one socket. */
struct standin_bank {
	struct perf_event *events[COUNTERS_MAX];
	unsigned int count;
};

struct standin_pmu {
	struct pmu pmu;
	struct list_head link;
	char name[48];
	unsigned int number; /* the N of uncore_imc_N */
	bool per_socket;
	struct cpumask cpus; /* where it counts */
	const char *listed;  /* its cpumask, if that is not one CPU of each socket */

	u32 counters;	      /* general ones */
	u32 filters;	      /* how many different values of config1 can count at once; 0: any */
	u64 fixed[FIXED_MAX]; /* configs that have a counter of their own */
	unsigned int fixed_count;
	u64 generic[PERF_COUNT_HW_MAX]; /* the config of each PERF_TYPE_HARDWARE event, or 0 */
	struct standin_signal signals[SIGNALS_MAX];
	unsigned int signal_count;
	struct standin_bank *banks;
	u64 refusals; /* of a counter, each of which keeps the perf core's rotation timer going */

	/* One group for the top of its sysfs directory and one for each subdirectory, then NULL. */
	const struct attribute_group *groups[5];
};

/* description.c: registers the PMUs of one stanza. */
int standin_describe(char *stanza);

/* counters.c */
extern bool standin_rates_on;
int standin_register(struct standin_pmu *pmu);
/* The CPU to which a socket's events are moved. */
unsigned int standin_socket_cpu(unsigned int cpu);
/* Adds to the counters that now count this signal: the calling thread's, and those of the socket.
 */
int standin_feed(const char *signal, u64 amount, int socket);
/* Until the next call, new events count none of the PMU's signals that match this pattern. */
int standin_kill(const char *pmu, const char *signals);

/* control.c */
void standin_log_open(const struct standin_pmu *pmu, const struct perf_event *event);
void standin_add_controls(struct standin_pmu *pmu);
