/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>

/*
 * Finds the runtime that a caller would have reached without us. One process can hold several, as
 * Python packages bring their own copies. A team started in the wrong one would have threads that
 * all take themselves for thread 0 of 1.
 */

enum gomp_function {
#define ENTRY(kind, name, arguments) FUNCTION_##name,
#include "omp/gomp.def"
	FUNCTION_COUNT,
};

struct gomp_library {
	void *functions[FUNCTION_COUNT]; /* NULL where it lacks one */
	int (*thread_number)(void);
	int (*team_size)(void);
};

/* The runtime of the code at this address, or NULL if that code is ours or has none. */
const struct gomp_library *gomp_library_of(uintptr_t code);

/* The function in the first runtime that has it, or NULL. */
void *gomp_function_anywhere(enum gomp_function function);
