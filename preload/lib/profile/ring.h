/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <linux/perf_event.h>

#include "preload/common/dump/stacks.h"
#include "preload/lib/profile/unwind.h"

/* Samples of one thread on its CPU clock, which the kernel leaves in a ring. It sends no signal. */

/* A zeroed struct is closed. The mapping alone keeps the clock alive: it takes no descriptor. */
struct ring {
	struct perf_event_mmap_page *page;
	size_t size;
	uint64_t period_ns;
	bool sees_kernel; /* if not, samples that fall there are left out */
	int faults;	  /* then this event, or -1, tells where page faults happen */

	/* Since the last sample: */
	uintptr_t fault_pc;
	bool has_lost;
};

struct sample {
	uint64_t clock_ns; /* the thread's CPU time since the ring was opened */
	bool in_kernel;
	bool follows_loss;
	uintptr_t fault_pc;	  /* of one of many page faults since the last sample, or 0 */
	struct stack_frame frame; /* in user mode; its stack lasts until the next call */
	uint64_t registers[SNAPSHOT_REGISTERS];
};

/* 0; -ENOMEM if no more memory may be locked; or perf_event_open's -errno. */
int ring_open(struct ring *ring, pid_t tid, uint64_t period_ns);
void ring_close(struct ring *ring);

/* How much CPU time it takes to fill the ring. */
uint64_t ring_capacity_ns(const struct ring *ring);

/* Takes the oldest sample, or returns false. */
bool ring_take(struct ring *ring, struct sample *sample);
