/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/translator/code/code_cache.h"

/* Between the processor's state in translated code, and the state that the program would have. */

struct machine {
	uint64_t gprs[GPR_COUNT];
	uint64_t pc;
	uint64_t flags;
};

/* Whether this address is in translated code, or in the routines that serve it. */
bool is_translated(uintptr_t address);

/*
 * Turns the state at such an address into the program's own. It takes no lock and calls nothing
 * outside this library. The child of a clone() needs no context, and has none.
 */
void recover_program_state(struct machine *machine, struct context *context);

/* The other way, for the gate: it will go on at an entry of any kind but a landing. */
void resume_at_entry(struct context *context, const struct machine *machine,
		     const struct mark *entry);
