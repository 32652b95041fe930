/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/translator/code/emit.h"

/*
 * Jumps, calls, returns and system calls.
 *
 * The stack always holds the program's own return addresses, so that unwinding, longjmp and
 * coroutines work. Yet a call stays a call and a return a return, or the processor would mispredict
 * each one: the address on the stack is swapped just after the one, and just before the other.
 *
 * An indirect branch puts its target into r11, and goes to the landing that the thread predicts by
 * the target's low bits. The landing compares r11 with its own address, and if they differ goes on
 * to a look_up routine. A call is followed by a landing, and makes that the prediction.
 */

/* What lies before the origin of REASON_LINK. */
struct link {
	uint32_t displacement; /* of the branch that is to be patched, in the hot section */
	uint8_t reason;
} __attribute__((packed));

/*
 * The origin of REASON_SYSCALL makes the call as a clone() needs it, whose child must go native.
 * Any other call goes on from this address, which lies before the origin.
 */
struct syscall_site {
	uint32_t plain; /* in the hot section */
	uint8_t reason;
} __attribute__((packed));

/* Emits a block's last step, which transfers control. False if it never goes on to the next. */
bool emit_transfer(struct emitter *emitter, const struct step *step);

/* To the program's code at pc, wherever that is. r11 must be free. */
void emit_branch(struct emitter *emitter, unsigned int condition, uint64_t pc);

/* Before a region's first block, and after its last. */
void transfers_begin(void);
void transfers_finish(struct emitter *emitter);

/* Leaves the emitter at the program's pc, with r11 free. */
void emit_landing(struct emitter *emitter, uint64_t pc);
