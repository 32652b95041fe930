/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "mpi/bytes.h"

/* What a wrapper does. Only a thread's outermost call counts: the rest are MPI's own doing. */

/* The stack pointer of the wrapper's caller. */
#define WRAPPER_FRAME ((uintptr_t)__builtin_dwarf_cfa())
#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))

struct mpi_caller {
	/* Set while the next call may take the short way: recorded, and within no other call. */
	struct mpi_thread *ready;
	/* Within a call, its WRAPPER_FRAME. Otherwise 0, or anything if "ready" is set. */
	uintptr_t frame;
};

extern THREAD_LOCAL struct mpi_caller mpi_caller;

/*
 * Put this before the real call. An exception or a cancellation that unwinds the function then ends
 * the call for us. It costs nothing until then, and unlike a cleanup it needs no libgcc.
 */
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define END_CALL_ON_UNWINDING() __asm__ volatile(".cfi_personality 0x1b, mpi_personality")
#else
#define END_CALL_ON_UNWINDING()
#endif

/* Makes and records any call, in any state. */
int mpi_intercept(const struct hook *hook, const word *arguments, uintptr_t frame,
		  uintptr_t return_address);

/* Makes a call that is not counted, and within which no other is. */
int mpi_forward_quietly(const struct hook *hook, const word *arguments, uintptr_t frame);

/* The wrapper for a row of mpi_calls[]. */
void *mpi_wrapper(enum mpi_call_id id);

/* What to give MPI in place of one of the program's error handlers, which may never return. */
word mpi_wrap_error_handler(word handler);
