/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a loop's machine code, and the registers of its samples, say about it. */

enum access_pattern {
	PATTERN_UNKNOWN, /* such as a stride that is kept in memory */
	PATTERN_INVARIANT,
	PATTERN_CONTIGUOUS, /* it uses most of each cache line that it touches */
	PATTERN_STRIDED,
	PATTERN_INDIRECT, /* the address is loaded or hashed, or it is a gather */
	PATTERN_CHASED,	  /* and comes from what the same access loaded the last time */
};

/* The accesses that move through memory together. */
struct access_stream {
	enum access_pattern pattern;
	int64_t stride;	 /* in bytes, from one element that it uses to the next */
	double line_use; /* the share of each fetched line that is used; 1 unless it is strided */
	bool reads;
	bool writes;
	bool is_falsely_shared; /* threads write to different parts of the same lines */

	/* Where it was seen, in one process. All are 0 if too few samples tell. */
	uint64_t low;
	uint64_t high;
	double bytes; /* of that range, less any large gaps */
};

/* The most binding way in which an iteration needs the last one's result. */
enum dependence {
	DEPENDENCE_NONE,
	DEPENDENCE_REDUCTION, /* a sum, or a least or greatest value */
	DEPENDENCE_RECURRENCE,
	DEPENDENCE_POINTER,
};

/* A sample is taken when a slow instruction has ended, and so falls just behind it. */
enum stall {
	STALL_DIVISION, /* or square root */
	STALL_ATOMIC,
	STALL_STRIDED,
	STALL_INDIRECT, /* or chased */
	STALL_SHARED_LINE,
	STALL_COUNT,
};

/* Counts are of instructions in its body. */
struct loop_facts {
	unsigned int instructions;
	unsigned int scalar_operations; /* these two: of floating point */
	unsigned int vector_operations;
	unsigned int vector_bits;  /* the widest of those; 0 if there is none */
	unsigned int number_bytes; /* 4 or 8: the precision of most; 0 if there is no arithmetic */
	unsigned int divisions;
	unsigned int roots;
	unsigned int gathers;
	unsigned int calls;
	unsigned int branches; /* besides its own */
	bool has_inner_loop;
	bool has_invariant_divisor;
	bool is_legacy_sse; /* it was built for processors without AVX */
	bool only_copies;

	enum dependence dependence;
	unsigned int chain_length; /* of that dependence, in instructions */

	struct access_stream *streams;
	size_t stream_count;
	double footprint_bytes;	    /* of all its streams together; 0 if unknown */
	double stalls[STALL_COUNT]; /* shares of its time */
};

static inline bool streams_overlap(const struct access_stream *a, const struct access_stream *b)
{
	uint64_t low = a->low > b->low ? a->low : b->low,
		 high = a->high < b->high ? a->high : b->high;
	uint64_t a_size = a->high - a->low, b_size = b->high - b->low;

	return low < high && high - low > (a_size < b_size ? a_size : b_size) / 2;
}
