/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "mpi/bytes.h"

/* What a wrapper does. Only a thread's outermost call counts: the rest are MPI's own doing. */

/* clang-format off */
#define WORDS_0(X) X##_NONE
#define WORDS_1(X) X(0)
#define WORDS_2(X) WORDS_1(X), X(1)
#define WORDS_3(X) WORDS_2(X), X(2)
#define WORDS_4(X) WORDS_3(X), X(3)
#define WORDS_5(X) WORDS_4(X), X(4)
#define WORDS_6(X) WORDS_5(X), X(5)
#define WORDS_7(X) WORDS_6(X), X(6)
#define WORDS_8(X) WORDS_7(X), X(7)
#define WORDS_9(X) WORDS_8(X), X(8)
#define WORDS_10(X) WORDS_9(X), X(9)
#define WORDS_11(X) WORDS_10(X), X(10)
#define WORDS_12(X) WORDS_11(X), X(11)
#define WORDS_13(X) WORDS_12(X), X(12)
/* clang-format on */
#define AS_PARAMETER(i) word a##i
#define AS_PARAMETER_NONE void
#define AS_ARGUMENT(i) a##i
#define AS_ARGUMENT_NONE 0
#define PARAMETERS(n) WORDS_##n(AS_PARAMETER)
#define ARGUMENTS(n) WORDS_##n(AS_ARGUMENT)
#define ARGUMENT_ARRAY(n) ((const word[CALL_ARGUMENTS_MAX]){ ARGUMENTS(n) })

/* Defines MPI_name and PMPI_name, each with the body BODY(prefix, ...). */
#define DEFINE_BOTH_NAMES(name, n, BODY, ...)                                \
	EXPORT int MPI_##name(PARAMETERS(n));                                \
	EXPORT int PMPI_##name(PARAMETERS(n));                               \
	int MPI_##name(PARAMETERS(n)) BODY(PREFIX_MPI, name, n, __VA_ARGS__) \
	int PMPI_##name(PARAMETERS(n)) BODY(PREFIX_PMPI, name, n, __VA_ARGS__)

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
