/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "mpi/bytes.h"

/* What a wrapper does. Only a thread's outermost call counts: the rest are MPI's own doing. */

/* Defines MPI_name and PMPI_name, each with the body BODY(prefix, ...). */
#define DEFINE_BOTH_NAMES(name, n, BODY, ...)                                         \
	EXPORT int MPI_##name(PARAMETERS(n));                                         \
	EXPORT int PMPI_##name(PARAMETERS(n));                                        \
	int MPI_##name(PARAMETERS(n))                                                 \
		BODY(PREFIX_MPI, name, n, __VA_ARGS__) int PMPI_##name(PARAMETERS(n)) \
			BODY(PREFIX_PMPI, name, n, __VA_ARGS__)

/* The stack pointer of the wrapper's caller. */
#define WRAPPER_FRAME ((uintptr_t)__builtin_dwarf_cfa())

struct mpi_caller {
	/* Set while the next call may take the short way: recorded, and within no other call. */
	struct mpi_thread *ready;
	/* Within a call, its WRAPPER_FRAME. Otherwise 0, or anything if "ready" is set. */
	uintptr_t frame;
};

extern THREAD_LOCAL struct mpi_caller mpi_caller;
extern __attribute__((visibility("hidden"))) void *_Atomic mpi_next[CALL_COUNT][PREFIX_COUNT];

/* Calls the next definition of the name, which is looked up into *next on first use. */
int mpi_forward(void *_Atomic *next, const char *name, const word *arguments);

/* Makes and records any call, in any state. */
int mpi_intercept(enum mpi_call_id id, enum mpi_prefix prefix, const word *arguments,
		  uintptr_t frame);
