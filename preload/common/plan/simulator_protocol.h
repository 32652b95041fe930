/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>

/* What the simulator's engines have in common with the library and the command. */

#define SIMULATOR_TOOL "dramtally"
/* In libexec: starts the tool, as the "valgrind" command would. */
#define SIMULATOR_STARTER "dramtally-simulator"

#define SIMULATOR_CACHE_MIN (UINT64_C(64) << 10)
#define SIMULATOR_CACHE_MAX (UINT64_C(4) << 30)

/* In each precision, the widths follow one another: scalar, 128, 256 and 512 bits. */
enum simulator_counter {
	COUNTER_HALF,
	COUNTER_SINGLE = COUNTER_HALF + 4,
	COUNTER_DOUBLE = COUNTER_SINGLE + 4,
	COUNTER_READ_BYTES = COUNTER_DOUBLE + 4,
	COUNTER_WRITE_BYTES,
	COUNTER_COUNT,
};

/* A run of instructions within one function, and what it has done. */
struct simulator_profile_entry {
	uint64_t address;
	uint64_t flops;
	uint64_t read_bytes;
	uint64_t write_bytes;
};

/*
 * Valgrind client requests. Taking counts zeroes them in the tool. Outside the tool, each request
 * returns 0.
 */
enum simulator_request {
	/* Gives the size of the simulated cache. */
	REQUEST_CACHE_BYTES = 'D' << 24 | 'T' << 16,
	/* Zeroes all counts. The calling thread is the library's, and is left out from now on. */
	REQUEST_FORGET,
	/* (kernel thread id, uint64_t[COUNTER_COUNT]): takes a thread's counts, even if ended. */
	REQUEST_TAKE_THREAD,
	/*
	 * (struct simulator_profile_entry[], room): takes the entries that have counts, and returns
	 * how many.
	 */
	REQUEST_TAKE_PROFILE,
};
