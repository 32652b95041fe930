/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <asm/perf_regs.h>
#include <linux/perf_event.h>

#include "preload/common/base/clock.h"
#include "preload/common/dump/stacks.h"
#include "preload/lib/profile/unwind.h"

/* Samples of one thread on its CPU clock, which the kernel leaves in a ring. It sends no signal. */

/*
 * A young window gets 250 samples a second, so that a short run has enough, and an older one 50.
 * Both periods are out of step with the kernel's tick and with round sleeps.
 */
#define FINE_PERIOD_NS UINT64_C(3877000)
#define COARSE_PERIOD_NS UINT64_C(19387000)

static inline uint64_t ring_period_ns(uint64_t age_ns)
{
	return age_ns < 3 * NS_PER_SECOND ? FINE_PERIOD_NS : COARSE_PERIOD_NS;
}

/* Those that a sample holds. */
#ifdef __x86_64__
#define RING_REGISTERS (0x1ff | 0xff << PERF_REG_X86_R8)
#else
#define RING_REGISTERS (UINT64_C(0xf) << PERF_REG_ARM64_X29)
#endif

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

/* For other rings: */

/* A software event of the thread's: its descriptor, or -errno. */
int ring_open_event(struct perf_event_attr *attributes, pid_t tid);

/* Takes the oldest record, as much of it as fits, or returns false. */
bool ring_take_record(struct perf_event_mmap_page *page, struct perf_event_header *record,
		      size_t size);

static inline bool ring_is_from_kernel(const struct perf_event_header *record)
{
	return (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

/* Sets the sample's registers and frame. The stack's room comes first, and its filled size last. */
void ring_take_frame(struct sample *sample, const uint64_t *registers, const uint64_t *stack);
