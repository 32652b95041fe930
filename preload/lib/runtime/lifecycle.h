/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/os/continuation.h"
#include "preload/lib/runtime/policy.h"

/* Does for a program that is starting what the policy says. */
void lifecycle_follow_policy(struct policy policy);

/* In a forked child: the first among the fork handlers, and the second once they have all run. */
void lifecycle_forked(void);
void lifecycle_watch_child(void);

/*
 * The rest is for the calls that end or remake a process. In a child of vfork() or clone() it does
 * nothing, and touches no thread-local data.
 */

bool lifecycle_is_recording(void);

/* Writes the record out. If there is one to continue, fills in the entry and returns true. */
bool lifecycle_before_exec(char entry[CONTINUATION_BYTES]);
void lifecycle_exec_failed(void);

void lifecycle_exit(void);
void lifecycle_credentials_changed(void);

/* Around a call that needs the process to have one thread. NULL if there is nothing to resume. */
struct recording *lifecycle_pause(void);
void lifecycle_resume(struct recording *paused);
