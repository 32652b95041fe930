/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/arena.h"
#include "preload/common/base/cpulist.h"
#include "preload/common/plan/plan.h"

/* The kernel's PMUs, as it describes them in sysfs. */

#define PMU_DIRECTORY "/sys/bus/event_source/devices"
#define PMU_TERMS_MAX 16

struct pmu {
	const char *name;
	const char *path;
};

struct pmu_list {
	struct pmu *items; /* in the order of their names, with numbers counting as numbers */
	size_t count;
};

/* An event in perf's words: "event=0x04,umask=0x03". */
struct pmu_terms {
	struct pmu_term {
		char name[32];
		uint64_t value;
	} items[PMU_TERMS_MAX];
	size_t count;
};

int pmu_list_read(struct pmu_list *list, const char *root, struct arena *arena);

/* A pattern is a name that may end in N, for any number, or in *, for anything. */
bool pmu_matches(const struct pmu *pmu, const char *pattern);
/* The first that matches, or NULL. */
const struct pmu *pmu_find(const struct pmu_list *list, const char *pattern);
/* "uncore_imc" for uncore_imc_3. */
const char *pmu_family(const struct pmu *pmu, struct arena *arena);

int pmu_read_type(const struct pmu *pmu, uint32_t *type);
/* The file is "cpumask" for a PMU that serves sockets, "cpus" for one kind of core. */
int pmu_read_cpus(const struct pmu *pmu, const char *file, struct cpulist *cpus);

/* Adds one "name=value", or "name" for a value of 1. 0, -EINVAL or -E2BIG. */
int pmu_terms_add(struct pmu_terms *terms, const char *text);

/* Adds the terms of one of the kernel's named events. The scale is in bytes or joules, or 0. */
int pmu_read_alias(const struct pmu *pmu, const char *alias, struct pmu_terms *terms,
		   double *scale);

/* Puts a value where a format such as "config:8-15,32-55" says. 0, -EINVAL or -ERANGE. */
int pmu_place(const char *format, uint64_t value, struct plan_event *event);

/* -ENOENT for a term that the PMU lacks, -ERANGE for a value that is too wide. */
int pmu_encode_configs(const struct pmu *pmu, const struct pmu_terms *terms,
		       struct plan_event *event);
/* The same, and the type. */
int pmu_encode(const struct pmu *pmu, const struct pmu_terms *terms, struct plan_event *event);
