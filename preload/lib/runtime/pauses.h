/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/process.h"

/*
 * Notices that the process was stopped, as by SIGSTOP or a frozen cgroup. Nothing tells us of that,
 * but the sampler stops too: it wakes far later than it meant to, and no CPU time has been used.
 */
struct pause_watch {
	uint64_t due_ns;      /* when the sampler is to look again */
	uint64_t measured_ns; /* when the process had used the following */
	uint64_t cpu_ns;
};

/* Before the sampler sleeps until this instant. */
void pause_watch_expect(struct pause_watch *watch, uint64_t due_ns);

/* When it has woken. Adds a pause to the process if there was one. */
void pause_watch_check(const struct pause_watch *watch, struct dump_process *process,
		       struct arena *arena);
