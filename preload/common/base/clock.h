/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

/* 0 if the clock cannot be read, as happens with that of a thread that has ended. */
static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	if (clock_gettime(clock, &now) < 0)
		return 0;
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* The kernel's encoding, which pthread_getcpuclockid() offers only for a pthread_t. */
static inline clockid_t clock_of_thread(pid_t tid)
{
	return (clockid_t)(~(unsigned int)tid << 3 | 6);
}

static inline uint64_t clock_thread_cpu_ns(pid_t tid)
{
	return clock_ns(clock_of_thread(tid));
}

static inline struct timespec clock_timespec(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
}

/* For poll(): the milliseconds left until a time of clock_now(), rounded up. */
static inline int clock_ms_until(uint64_t deadline)
{
	uint64_t now = clock_now();

	return deadline > now ? (int)((deadline - now + NS_PER_MS - 1) / NS_PER_MS) : 0;
}
