/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Where an address is in the source, as far as the debug information tells. */
struct source_line {
	const char *function; /* as written, even if inlined; NULL if unknown */
	const char *path;     /* NULL if unknown */
	unsigned int line;
};

/* An address in the function that was compiled, and then in each that was inlined into the last. */
struct source_lines {
	struct source_line *items;
	size_t count;
};

/* Some of a file's machine code. */
struct code_bytes {
	const uint8_t *bytes;
	uint64_t address;
	size_t size;
};
