/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/profile/code_map.h"

/* What an object's unwinding tables tell, which even a stripped one has. */

/* Where the function that holds the address starts; the address itself if that is unknown. */
uintptr_t unwind_function_start(struct code_object *object, uintptr_t address);

/* A thread at one instant. A register that is not known is 0. */
struct stack_frame {
	uintptr_t pc;
	uintptr_t stack_pointer;
	uintptr_t frame_pointer;
	uintptr_t link; /* AArch64's return address, until it is saved */

	const uint8_t *stack; /* a copy of its top */
	uintptr_t stack_address;
	size_t stack_size;
};

/* Moves from a frame in this object to its caller's, with the pc on the call's last byte. */
bool unwind_step(struct code_object *object, struct stack_frame *frame);

/* Does the call whose last byte this is name its target, and not go through a pointer? */
bool unwind_call_is_direct(uintptr_t pc);

/* Of a thread in the kernel: did it go there by a system call, and not by a page fault? */
bool unwind_follows_system_call(uintptr_t pc);
