/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>

#include "preload/common/base/wire.h"
#include "preload/common/plan/cache_level.h"

/* The flat profile: code addresses, and what was spent at each. They get their names in post/. */

#define DUMP_OBJECTS_MAX 4096
#define DUMP_PROFILE_ENTRIES_MAX 262144

/* The program or one of its libraries. */
struct dump_object {
	const char *path;
	const char *build_id; /* in hexadecimal; if it has none, its stamp or else empty */
};

struct dump_code_address {
	int32_t object;	  /* index into dump_process.objects; -1 if in none */
	uint64_t address; /* as in the object's file, wherever it was loaded */
};

/* The values are part of the dump format. Only PROFILE_ENTRY_CODE has an address. */
enum profile_entry_kind {
	PROFILE_ENTRY_CODE,
	PROFILE_ENTRY_MPI, /* in the MPI library, its transports, or the system below them */
	PROFILE_ENTRY_OPENMP,
	PROFILE_ENTRY_KERNEL, /* in the kernel, called from code that is unknown */
	PROFILE_ENTRY_KIND_COUNT,
};

/* What samples of the core counters give a function. */
enum sampled_count {
	SAMPLED_FLOPS,
	SAMPLED_READ_BYTES,
	SAMPLED_WRITE_BYTES,
	SAMPLED_CYCLES,
	SAMPLED_INSTRUCTIONS,
	SAMPLED_COUNT,
};

/* A native run has the times, a simulated one the counts, and one with estimates both. */
struct dump_profile_entry {
	struct dump_code_address code;
	uint64_t cpu_ns;
	uint64_t flops;
	uint64_t read_bytes;
	uint64_t write_bytes;
	enum profile_entry_kind kind;
	uint64_t off_cpu_ns; /* asleep, or waiting for a CPU */
	/* If the counts are estimates, the half-widths of their ranges. */
	uint64_t flops_error;
	uint64_t read_error;
	uint64_t write_error;
	/* From the translator alone. It samples these even in a simulated run. */
	uint64_t cache_bytes[CACHE_LEVELS];
	uint64_t cache_errors[CACHE_LEVELS];
	uint64_t sampled[SAMPLED_COUNT]; /* from the core counters, weighted and scaled */
};

/* Adds the times and the counts. */
void dump_profile_entry_add(struct dump_profile_entry *sum, const struct dump_profile_entry *part);

bool dump_object_equal(const struct dump_object *a, const struct dump_object *b);

static inline bool dump_profile_entry_same_code(const struct dump_profile_entry *a,
						const struct dump_profile_entry *b)
{
	return a->kind == b->kind && a->code.object == b->code.object &&
	       a->code.address == b->code.address;
}

#define DUMP_STAMP_SIZE 64

/*
 * Makes a substitute for a build id, which many compilers leave out, from the file's size and
 * modification time. It is empty if the file cannot be found.
 */
void dump_object_stamp(char stamp[DUMP_STAMP_SIZE], const char *path);

extern const struct wire_layout dump_object_layout;
extern const struct wire_layout dump_code_address_layout;
extern const struct wire_layout dump_profile_entry_layout;
