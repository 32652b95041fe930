/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/profile.h"
#include "post/model/verdict.h"

/* A claim that can be checked: this place, this cause, about this gain. See docs/user/findings.md.
 */

/* X(constant, its name in reports, the verdict that it makes, that verdict's headline) */
#define FINDING_KINDS(X)                                                                     \
	X(MEMORY_BOUND, "memory_bound", VERDICT_MEMORY, "Bound by memory bandwidth")         \
	X(STRIDED_ACCESS, "strided_access", VERDICT_MEMORY, "Bound by strided access")       \
	X(LATENCY_BOUND, "latency_bound", VERDICT_MEMORY, "Bound by memory latency")         \
	X(FALSE_SHARING, "false_sharing", VERDICT_MEMORY, "Bound by false sharing")          \
	X(REMOTE_MEMORY, "remote_memory", VERDICT_MEMORY, "Bound by remote memory")          \
	X(NOT_VECTORISED, "not_vectorised", VERDICT_COMPUTE, "Bound by scalar arithmetic")   \
	X(SLOW_ARITHMETIC, "slow_arithmetic", VERDICT_COMPUTE, "Bound by slow arithmetic")   \
	X(UNOPTIMISED_BUILD, "unoptimised_build", VERDICT_COMPUTE, "Bound by its build")     \
	X(SLOW_LIBRARY, "slow_library", VERDICT_COMPUTE, "Bound by a slow library")          \
	X(NEEDLESS_COPIES, "needless_copies", VERDICT_NONE, "Bound by copying")              \
	X(ALLOCATION, "allocation", VERDICT_NONE, "Bound by allocation")                     \
	X(SERIAL_SECTION, "serial_section", VERDICT_SERIAL, "Bound by serial code")          \
	X(THREAD_IMBALANCE, "thread_imbalance", VERDICT_IMBALANCE, "Bound by imbalance")     \
	X(LOCK_CONTENTION, "lock_contention", VERDICT_NONE, "Bound by locks")                \
	X(FINE_GRAINED_REGIONS, "fine_grained_regions", VERDICT_NONE,                        \
	  "Bound by OpenMP's overhead")                                                      \
	X(RANK_IMBALANCE, "rank_imbalance", VERDICT_IMBALANCE, "Bound by imbalance")         \
	X(SMALL_MESSAGES, "small_messages", VERDICT_COMMUNICATION, "Bound by communication") \
	X(IO_BOUND, "io_bound", VERDICT_NONE, "Bound by I/O")                                \
	X(OVERSUBSCRIBED, "oversubscribed", VERDICT_NONE, "Bound by a lack of CPUs")         \
	X(COMMUNICATION, "communication", VERDICT_COMMUNICATION, "Bound by communication")   \
	X(WORK_INFLATION, "work_inflation", VERDICT_NONE, "Bound by extra work")

#define FINDING_CONSTANT(name, ...) FINDING_##name,
enum finding_kind {
	FINDING_KINDS(FINDING_CONSTANT) FINDING_KIND_COUNT
};

struct finding_kind_info {
	const char *name;
	enum verdict_kind verdict;
	const char *headline;
};

extern const struct finding_kind_info finding_kinds[FINDING_KIND_COUNT];

struct finding {
	enum finding_kind kind;
	struct place place;   /* its function is NULL where there is none */
	double seconds;	      /* of the elapsed time, spent there */
	double gain;	      /* the share of the elapsed time that the advice could save */
	const char *evidence; /* these two: whole sentences */
	const char *advice;
};

struct findings {
	struct finding *items; /* the greatest gain first */
	size_t count;
};
