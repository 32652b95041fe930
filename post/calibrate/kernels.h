/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Loops that do a known amount of work as fast as a core can, for each instruction set. */

/*
 * Each of these reads every line that it writes, so the write-allocate is part of its bytes. A
 * plain copy or triad would not do: some processors skip the read of a line that is overwritten
 * whole, and nobody could say what the memory controllers see.
 */
enum stream {
	STREAM_LOAD,   /* s += a[i] */
	STREAM_UPDATE, /* a[i] *= s */
	STREAM_AXPY,   /* a[i] += s * b[i] */
	STREAM_COUNT,
};

enum peak {
	PEAK_DOUBLE_VECTOR,
	PEAK_DOUBLE_SCALAR,
	PEAK_SINGLE_VECTOR,
	PEAK_SINGLE_SCALAR,
	PEAK_COUNT,
};

/* A stream's memory is aligned to this, and its size is a multiple of it. */
#define STREAM_GRAIN 4096

struct kernel_set {
	const char *name;
	uint32_t vector_bits;
	bool (*runs_here)(void);
	/* Each sweeps the memory once, and returns the bytes that were read and written. */
	uint64_t (*streams[STREAM_COUNT])(void *memory, size_t size);
	/* Each works in registers alone, and returns its FLOPs. */
	uint64_t (*peaks[PEAK_COUNT])(uint64_t rounds);
};

/* The widest first, down to the portable one. Ends with NULL. */
extern const struct kernel_set *const kernel_sets[];

/* The widest that this processor runs. */
const struct kernel_set *kernels_best(void);
