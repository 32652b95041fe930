/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>

#include "preload/common/base/wire.h"

/* Places in the code, which get their names in post/, and what was spent at them. */

#define DUMP_OBJECTS_MAX 4096
#define DUMP_SPOTS_MAX 262144

/* The program or one of its libraries. */
struct dump_object {
	const char *path;
	const char *build_id; /* in hexadecimal; if it has none, its stamp or else empty */
};

struct dump_place {
	int32_t object;	  /* index into dump_process.objects; -1 if in none */
	uint64_t address; /* as in the object's file, wherever it was loaded */
};

/* The values are part of the dump format. Only SPOT_CODE has a place. */
enum spot_kind {
	SPOT_CODE,
	SPOT_MPI, /* in the MPI library, its transports, or the system below them */
	SPOT_OPENMP,
	SPOT_KERNEL, /* on behalf of code that could not be told */
	SPOT_KIND_COUNT,
};

/* A native run has the times, and a simulated one the counts. */
struct dump_spot {
	struct dump_place place;
	uint64_t cpu_ns;
	uint64_t flops;
	uint64_t read_bytes;
	uint64_t write_bytes;
	enum spot_kind kind;
	uint64_t off_cpu_ns; /* asleep, or waiting for a CPU */
};

bool dump_object_equal(const struct dump_object *a, const struct dump_object *b);

static inline bool dump_spot_same_place(const struct dump_spot *a, const struct dump_spot *b)
{
	return a->kind == b->kind && a->place.object == b->place.object &&
	       a->place.address == b->place.address;
}

#define DUMP_STAMP_SIZE 64

/* Stands in for a build id, which many compilers leave out: the file's size and time, or "". */
void dump_object_stamp(char stamp[DUMP_STAMP_SIZE], const char *path);

extern const struct wire_layout dump_object_layout;
extern const struct wire_layout dump_place_layout;
extern const struct wire_layout dump_spot_layout;
