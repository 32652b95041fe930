/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/* Where an address is in the source, as far as the debug information tells. */
struct source_line {
	const char *function; /* as written, even if inlined; NULL if unknown */
	const char *path;     /* NULL if unknown */
	unsigned int line;
};
