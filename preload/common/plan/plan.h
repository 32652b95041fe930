/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "preload/common/base/wire.h"

/*
 * The plan: what to open on one node, what each count means, and why the rest cannot be had.
 * The probe writes it, the library follows it, and a copy in the dump gives the counts their
 * weights. The enums' values are part of the dump format.
 */

#define PLAN_THREAD_EVENTS_MAX 64
#define PLAN_GROUPS_MAX 64
#define PLAN_SOCKET_EVENTS_MAX 1024
#define PLAN_DOMAINS_MAX 256
#define PLAN_SOCKETS_MAX 256

/* From weakest to strongest, so that a derived figure takes the least of its inputs. */
enum quality {
	QUALITY_UNAVAILABLE,
	QUALITY_SIMULATED,
	QUALITY_ESTIMATED,
	QUALITY_SCALED,
	QUALITY_MEASURED,
	QUALITY_COUNT,
};

enum bound {
	BOUND_NONE,
	BOUND_LOWER,
	BOUND_UPPER,
	BOUND_COUNT,
};

/* The quantity that an event's count, times its weight, adds to. */
enum event_role {
	ROLE_NONE,
	ROLE_CYCLES,
	ROLE_INSTRUCTIONS,
	ROLE_FLOPS,
	ROLE_READ_BYTES, /* for a thread: its own fills from DRAM, or simulated reads */
	ROLE_WRITE_BYTES,
	ROLE_BYTES, /* reads and writes that the hardware does not tell apart */
	ROLE_PACKAGE_JOULES,
	ROLE_DRAM_JOULES,
	ROLE_USER, /* from DRAMTALLY_EVENTS; events of one name add up */
	/* Of an estimate: the half-widths of its ranges, and its bytes as they seemed at the time.
	 */
	ROLE_FLOPS_ERROR,
	ROLE_READ_ERROR,
	ROLE_WRITE_ERROR,
	ROLE_TIMELINE_BYTES,
	/* These tell only how a total divides. */
	ROLE_FLOP_PART,	  /* of the FLOP event of the same weight, by precision and width */
	ROLE_LOCAL_BYTES, /* of a thread's reads, by the NUMA node that served them */
	ROLE_REMOTE_BYTES,
	ROLE_JOB_BYTES, /* of a domain: the job's own traffic, from resctrl */
	ROLE_COUNT,
};

enum precision {
	PRECISION_ANY,
	PRECISION_HALF,
	PRECISION_SINGLE,
	PRECISION_DOUBLE,
	PRECISION_COUNT,
};

enum memory_kind {
	MEMORY_DDR,
	MEMORY_HBM, /* on the package: Xeon Max's HBM, Knights Landing's MCDRAM */
	MEMORY_KIND_COUNT,
};

#define WIDTH_UNKNOWN 0
#define WIDTH_SCALAR 1

struct plan_event {
	const char *name;
	enum event_role role;
	double weight;
	uint32_t type; /* this and the configs as in struct perf_event_attr */
	uint64_t config;
	uint64_t config1;
	uint64_t config2;

	/* Of a thread's events: */
	uint32_t group; /* index into plan.groups; a group's events follow one another */
	enum precision precision;
	uint32_t width; /* of the vector, in bits */

	/* Of a socket's events, each of which is opened alone: */
	const char *channel; /* unique within the socket, such as "uncore_imc_3" */
	enum memory_kind memory;
	uint32_t turn; /* where a PMU has too few counters, those of one turn fit them */
};

/* When a group is enabled. Of those that are not always, the sampler enables one at a time. */
enum duty {
	DUTY_ALWAYS,
	DUTY_TURNS,    /* these share the time between the glimpses */
	DUTY_GLIMPSES, /* for a few milliseconds now and then, which is enough for a ratio */
	DUTY_COUNT,
};

/*
 * A perf event group, whose events the kernel schedules together. On a hybrid processor a set has
 * one group for each kind of core, and their running times add up to the time enabled. Elsewhere a
 * set is one group.
 */
struct plan_group {
	uint32_t set;
	bool is_estimate; /* its events are the translator's. Such groups come last */
	enum duty duty;	  /* that of the first group is DUTY_ALWAYS */
};

/*
 * What one elected process reads: the events of every PMU whose cpumask holds this CPU. Those of
 * the memory controllers come first.
 */
struct plan_domain {
	uint32_t socket; /* the package id, as in plan_socket.id */
	uint32_t cpu;
	struct plan_event *events;
	size_t event_count;
};

struct plan_socket {
	uint32_t id;	  /* the kernel's package id; these can be sparse */
	const char *cpus; /* all that are online, as a CPU list, whatever the cpuset */
	uint32_t cores;
	uint64_t cache_bytes; /* of one last-level cache */
	uint32_t caches;      /* how many of those the socket has */
};

enum subject {
	SUBJECT_BYTES,
	SUBJECT_FLOPS,
	SUBJECT_CYCLES, /* and instructions */
	SUBJECT_ENERGY,
	SUBJECT_COUNT,
};

/*
 * The diagnoses that can hold for several subjects at once, so that "dramtally check" can explain
 * each only once. Any other diagnosis is OBSTACLE_OTHER.
 */
enum obstacle {
	OBSTACLE_OTHER,
	OBSTACLE_NO_CORE_PMU,
	OBSTACLE_OLD_DRIVER,
	OBSTACLE_PARANOID_ABOVE_0, /* perf_event_paranoid has to be 0 or less */
	OBSTACLE_PARANOID_ABOVE_2,
	OBSTACLE_SECCOMP,
	OBSTACLE_SECURITY_POLICY,
	OBSTACLE_NO_PERF_EVENTS,
	OBSTACLE_COUNTERS_PINNED, /* another tool holds all the counters */
	OBSTACLE_COUNTERS_SHARED, /* it holds some, so that ours are multiplexed */
	OBSTACLE_NO_DESCRIPTOR,	  /* the probe itself ran out */
	OBSTACLE_FEW_DESCRIPTORS, /* a job would */
	OBSTACLE_EVENT_REFUSED,
	OBSTACLE_DEAD_COUNTERS, /* they run, and count nothing */
};

/*
 * The best figure of one subject that this user can get on this node, and what prevents a better
 * one.
 */
struct plan_capability {
	enum quality quality;
	enum bound bound;
	const char *source; /* short, such as "memory controllers (uncore_imc)" */
	const char *reason; /* a code such as "paranoid"; empty if nothing is amiss */
	const char *cause;  /* the reason, or the figure's caveat, in a sentence */
	const char *evidence;
	const char *fix;
	bool needs_administrator;
	uint32_t obstacle; /* enum obstacle; a later release may write other values */
	/* Where the fix goes on to offer a simulated run as an alternative; 0 if it does not. */
	uint32_t alternative_at;
};

/* A warning from the probe or the library, which the report will show. */
struct note {
	const char *code;
	const char *message;
};

struct plan {
	const char *version;	 /* of the release that made it */
	const char *processor;	 /* as its maker names it */
	const char *table_entry; /* empty for an unknown processor */
	const char *kernel;
	struct plan_socket *sockets;
	size_t socket_count;
	uint64_t *core_of_cpu; /* the lowest CPU number of each CPU's core */
	size_t cpu_count;

	struct plan_event *thread_events;
	size_t thread_event_count;
	struct plan_group *groups;
	size_t group_count;
	struct plan_domain *domains; /* only those that could be opened */
	size_t domain_count;
	bool through_broker;		/* the domains' events come from dramtally-broker */
	uint64_t simulated_cache_bytes; /* not 0 exactly when the counts are simulated */

	struct plan_capability capabilities[SUBJECT_COUNT];
	struct note *notes;
	size_t note_count;
	const char *table_file; /* the site's file that the entry is from, or empty */
	/* even software events are refused, and a seccomp filter may kill a process that tries */
	bool events_refused;
	/* Set only where HBM is counted. capabilities[SUBJECT_BYTES] is then about DDR alone. */
	struct plan_capability hbm_capability;
	bool hbm_is_cache; /* it lies in front of DDR, and not beside it */
};

extern const struct wire_layout plan_layout;
extern const struct wire_layout note_layout;

/* wire_decode(), and then a check that every index in the plan is in range. */
int plan_decode(struct plan *plan, const void *data, size_t size, struct arena *arena);

const char *role_name(enum event_role role);
const char *duty_name(enum duty duty);
const char *quality_name(enum quality quality);
/* NULL for BOUND_NONE. */
const char *bound_name(enum bound bound);

/* Whether the event counts memory traffic, in either direction. */
static inline bool event_counts_bytes(const struct plan_event *event)
{
	return event->role == ROLE_READ_BYTES || event->role == ROLE_WRITE_BYTES ||
	       event->role == ROLE_BYTES;
}

/* Whether the domain, or any domain, has such an event. */
bool domain_counts_bytes(const struct plan_domain *domain);
bool plan_reads_controllers(const struct plan *plan);
bool domain_reads_resctrl(const struct plan_domain *domain);

bool plan_has_estimates(const struct plan *plan);
/* Whether there is anything but estimates to read. */
bool plan_has_thread_counts(const struct plan *plan);
