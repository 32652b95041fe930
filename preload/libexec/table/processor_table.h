/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/table/cpu.h"
#include "preload/libexec/table/pmu.h"

/*
 * The processor table: processors.table, compiled in, and a site's files of the same form, which
 * docs/dev/adding-a-processor.md describes. This directory needs libc alone, because the broker
 * links it.
 */

#define CACHE_LINE_BYTES 64
#define TABLE_WORDS_MAX 8
#define TABLE_EVENTS_MAX 32
#define TABLE_CHANNELS_MAX 32

/* A processor names its sets of events, so that generations can share them. */
enum section_kind {
	SECTION_FLOPS,
	SECTION_FILLS,
	SECTION_MEMORY,
	SECTION_PROCESSOR,
	SECTION_KIND_COUNT,
};

extern const char *const section_kind_names[SECTION_KIND_COUNT];

struct name_list {
	const char *items[TABLE_WORDS_MAX];
	size_t count;
};

struct table_match {
	struct table_match *next;
	const char *text;
	const char *vendor;				 /* NULL for any */
	const struct cpulist *numbers[CPU_NUMBER_COUNT]; /* the values allowed; NULL for any */
};

struct table_event {
	struct table_event *next;
	const char *name;
	unsigned int line;
	struct pmu_terms terms; /* none if the kernel or libpfm4 is to look the name up */
	enum event_role role;
	double weight; /* 0 if not given */
	enum precision precision;
	uint32_t width;
	bool per_128_bits; /* of the SVE vector */
	bool remote;	   /* counts nothing on a machine of one socket */
};

static inline double table_event_weight(const struct table_event *event)
{
	return event->weight ?: event->role == ROLE_FLOPS ? 1 : CACHE_LINE_BYTES;
}

/* Texts that are not given are NULL. */
struct section {
	struct section *next;
	enum section_kind kind;
	const char *name;
	const char *file; /* NULL in the built-in table */
	unsigned int line;
	const char *note;

	/* Of a processor: */
	const char *title;
	const char *checked;
	struct table_match *matches;
	struct name_list libpfm;
	struct name_list sets[SECTION_PROCESSOR];

	/* Of a set of events: */
	struct name_list pmus;
	struct table_event *events;
	const char *absent;   /* why it has no events */
	const char *estimate; /* why its figure is no better than an estimate */
	unsigned int bound;   /* enum bound */

	/* Of a set of fills: */
	struct table_event *writes;	/* estimates of what the thread has written back */
	struct table_event *localities; /* a local and a remote one, or none */

	/* Of a set of FLOP events: */
	struct table_event *sums;   /* each counts what all the events of its weight do */
	const char *kernel;	    /* the first release that counts them rightly */
	unsigned int may_read_zero; /* of no effect; sites' files may still have the key */

	/* Of a set of memory events: */
	unsigned int memory;	       /* enum memory_kind */
	unsigned int undeclared_cache; /* of HBM whose firmware does not say when it is one */
	unsigned int channels; /* if one PMU serves several; each adds "step" to the event term */
	unsigned int step;
	unsigned int counters;	      /* of one PMU, if they are fewer than its events */
	unsigned int caches_per_die;  /* if every die should be in the cpumask */
	const char *unless;	      /* a PMU whose presence rules the set out */
	struct name_list identifiers; /* how the PMU's file of that name must begin, if given */
	const char *soc;	      /* the chip that has these controllers, by its soc_id */
	const char *module;
	const char *option;
	struct name_list formerly; /* a release, and the module and the option before it */
	const char *flag;
	unsigned int loads_itself;
};

struct table {
	struct section *sections; /* later files come first, and hide sections of the same name */
};

struct table_error {
	unsigned int line;
	char cause[256];
};

/*
 * Adds a file's sections. After -EINVAL or -ENOMEM it has added none. The text is cut up in place,
 * and must outlive the table.
 */
int table_parse(struct table *table, char *text, const char *file, struct arena *arena,
		struct table_error *error);
int table_load_builtin(struct table *table, struct arena *arena);

const struct section *table_find(const struct table *table, enum section_kind kind,
				 const char *name);
/* Never NULL with the built-in table, whose last entries take whatever is left. */
const struct section *table_match(const struct table *table, const struct cpu_identity *cpu);
/* Whether it is one of those catch-all entries. */
bool processor_is_unknown(const struct section *processor);

/* The sum that stands for this FLOP event among others; NULL if it has none. */
const struct table_event *table_sum_of(const struct section *set, const struct table_event *event);

/* Is the PMU one of the set's? A set that names none is for every kind of core. */
bool set_has_pmu(const struct section *set, const struct pmu *pmu);
