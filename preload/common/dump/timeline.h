/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>

#include "preload/common/base/wire.h"

/*
 * What happened in one interval, with the weights applied. A day makes some 1,500 of these for
 * each rank and socket, hence the coarse units. They give the totals their shape in time; the
 * totals themselves are in struct dump_process.
 */

/*
 * One interval of a process. A sample that begins before the window is from before MPI_Init, and
 * does not count.
 */
struct dump_sample {
	uint64_t key;	   /* of the process */
	uint64_t begin_ms; /* on CLOCK_MONOTONIC */
	uint64_t length_ms;
	uint64_t flops;
	uint64_t bytes;	 /* by the threads' own events */
	uint64_t mpi_ms; /* of the main thread */
};

/* DDR traffic of one domain, or HBM traffic where the domain has no DDR events. */
struct dump_traffic {
	uint64_t key;	   /* of the process that read it */
	uint32_t domain;   /* index into the domains of that process's plan */
	uint64_t begin_us; /* on CLOCK_MONOTONIC */
	uint64_t length_us;
	uint64_t read_bytes;
	uint64_t write_bytes;
	uint64_t unsplit_bytes;
	uint64_t peak_bytes_per_second; /* of the interval's busiest second; 0 if it was one read */
	uint64_t busy_ms;		/* as dump_read_period.busy_ns */
};

extern const struct wire_layout dump_sample_layout;
extern const struct wire_layout dump_traffic_layout;

/*
 * The interval for a job of this age: a power of two of seconds, 5% of the age at most, from 1 s
 * to 64 s. It is finer in the first two seconds, so that a short job has a timeline too.
 */
uint64_t timeline_interval_ns(uint64_t age_ns);
