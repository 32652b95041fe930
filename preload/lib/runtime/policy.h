/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/runtime/recording.h"

/* What to do for a process that has neither initialised MPI nor started an OpenMP team. */
struct policy {
	enum {
		POLICY_WAIT,  /* open nothing, start nothing, write nothing */
		POLICY_WATCH, /* start the sampler, which opens the window when self_start says */
		POLICY_TRY,   /* measure from the start, but write only if it does real work */
		POLICY_RECORD,
	} action;
	struct self_start self_start;
};

/* For a program that is starting. With no setting that asks for more, it makes no system call. */
struct policy policy_for_program(void);

/* For a forked child, most of which exec at once. */
struct policy policy_for_child(void);

/* Is this a part of a browser that goes into a sandbox, and aborts there if it has a second thread?
 */
bool policy_is_sandboxed_helper(int argc, char **argv);

/* Is this a shell or a launcher? */
bool policy_passes_over_program(void);
