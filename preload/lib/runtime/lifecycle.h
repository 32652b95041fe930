/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/os/continuation.h"
#include "preload/lib/runtime/policy.h"

/* Does for a program that is starting what the policy says. */
void lifecycle_follow_policy(struct policy policy);

extern const struct thread_observer lifecycle_thread_observer;

/* In a forked child: the first among the fork handlers, and the second once they have all run. */
void lifecycle_forked(void);
void lifecycle_watch_child(void);

/* The rest is for the calls that end or remake a process. In a child of vfork() it does nothing. */

/* Writes the record out. If there is one to continue, fills in the entry and returns true. */
bool lifecycle_before_exec(char entry[CONTINUATION_BYTES]);
void lifecycle_exec_failed(void);

void lifecycle_exit(void);

/* Around a call that needs the process to have one thread. Resume only if the first says so. */
bool lifecycle_pause(void);
void lifecycle_resume(void);
