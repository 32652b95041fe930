/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/api/source.h"
#include "preload/lib/profile/unwind.h"

/* The process's sampled stacks. Objects go by their numbers in the code map until they are dumped.
 */

#define STACK_DEPTH_MAX 64

struct call_stack {
	size_t depth;					  /* 0 for unknown code */
	struct dump_code_address frames[STACK_DEPTH_MAX]; /* the innermost first */
};

/* How a thread last came into each of a few libraries. A zeroed struct knows of none. */
struct entrances {
	struct entrance {
		int32_t object;
		struct call_stack callers;
	} of[4];
};

/*
 * The stack of a thread's frame. Unwinding may end within a library: the copy of the stack is too
 * short, or hand-written code has no true tables. The callers are then taken to be those that the
 * thread had when it was last seen to be in that library.
 */
void call_stack_unwind(struct call_stack *stack, struct stack_frame frame,
		       struct entrances *entrances);

/* A stack of this address alone. */
void call_stack_at(struct call_stack *stack, uintptr_t address);

void stacks_add(const struct call_stack *stack, pid_t tid, enum time_kind kind, uint64_t ns,
		bool is_sample);

/* Offers a sample's registers, of which a few hundred are kept, each with the same chance. */
void stacks_offer_snapshot(struct dump_code_address code, pid_t tid,
			   const uint64_t registers[SNAPSHOT_REGISTERS]);

/* Call it first, and again in a forked child. */
void stacks_start(void);
void stacks_forget(void);
void stacks_describe(struct totals *totals);
