/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/counts.h"
#include "preload/common/dump/profile.h"

/* What the wrappers saw: MPI calls, and regions of the code. Totals over a process's threads. */

#define DUMP_CALLS_MAX 4096
#define DUMP_CALL_SITES_MAX 16384
#define DUMP_REGIONS_MAX 8192

struct dump_call {
	const char *name; /* "MPI_Allreduce" */
	uint64_t count;
	uint64_t time_ns;
	uint64_t bytes; /* sent */
	bool collective;
};

/* One thread's part of those, from one place. The address is that of the call's last byte. */
struct dump_call_site {
	struct dump_code_address code;
	struct dump_call call;
};

enum region_kind {
	REGION_USER,
	REGION_OPENMP,
	REGION_KIND_COUNT,
};

struct dump_region {
	enum region_kind kind;
	const char *name;	       /* of a marked region */
	struct dump_code_address code; /* of an OpenMP region */
	uint64_t calls;
	uint64_t time_ns; /* from entry to exit, on the threads that entered it */

	/*
	 * Of an OpenMP region: the threads' time without their waits. The imbalance is 1 - mean /
	 * longest.
	 */
	uint32_t team_size; /* the largest */
	uint64_t mean_work_ns;
	uint64_t longest_work_ns;

	uint64_t counted_time_ns; /* the part of time_ns for which counters were read */
	struct dump_counts counts;

	/* Of a marked region: all traffic of the sockets that this process reads. */
	uint64_t socket_calls; /* the calls for which both entry and exit had a reading */
	uint64_t socket_read_bytes;
	uint64_t socket_write_bytes;
	uint64_t socket_unsplit_bytes;

	/*
	 * Of an OpenMP region: an address within code.object, in the function that starts the
	 * region; or 0. A stripped library has no symbol for GCC's outlined body, but may have one
	 * for that function.
	 */
	uint64_t starter_address;
};

extern const struct wire_layout dump_call_layout;
extern const struct wire_layout dump_call_site_layout;
extern const struct wire_layout dump_region_layout;
