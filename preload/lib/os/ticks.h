/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "preload/common/base/clock.h"
#include "preload/common/base/macro.h"

/*
 * The clock of the wrappers: the processor's own counter, which is read in half the time of
 * clock_gettime(), or CLOCK_MONOTONIC where the kernel distrusts that counter. Its rate is taken
 * from the job's own run, so nobody waits for a calibration.
 */

/* Chooses the clock. The sampler does so before the first window opens. */
void ticks_start(void);

extern __attribute__((visibility("hidden"))) bool ticks_from_processor;

/* ticks_now(), for callers that have already seen ticks_from_processor to be true. */
static inline uint64_t ticks_of_processor(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	uint64_t ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
#endif
}

static inline uint64_t ticks_now(void)
{
	return LIKELY(ticks_from_processor) ? ticks_of_processor() : clock_now();
}

/* Right to a few percent: for thresholds, not for figures. */
extern __attribute__((visibility("hidden"))) uint64_t ticks_per_microsecond;

struct instant {
	uint64_t ticks;
	double ns_per_tick; /* since ticks_start() */
};

/* For the sampler alone, since it calculates in floating point. */
struct instant ticks_instant(void);

static inline uint64_t ticks_to_ns(uint64_t ticks, struct instant now)
{
	return (uint64_t)((double)ticks * now.ns_per_tick);
}
