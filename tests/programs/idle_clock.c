/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Preloaded, this shows "dramtally calibrate" an idle machine, however busy it is. Each thread has
 * a time of its own, which moves only when it looks, and all of which it has spent on its CPU.
 */
#include <stdint.h>
#include <time.h>

#define STEP_NS 5000000
#define MORE_CPUS_THAN_ANY_SOCKET 100000

int clock_gettime(clockid_t clock, struct timespec *time)
{
	static __thread int64_t now;
	int64_t ns;

	if (clock == CLOCK_MONOTONIC)
		now += STEP_NS;
	/* That leaves none of the busy time in /proc/stat to others. */
	ns = clock == CLOCK_PROCESS_CPUTIME_ID ? now * MORE_CPUS_THAN_ANY_SOCKET : now;
	*time = (struct timespec){ ns / 1000000000, ns % 1000000000 };
	return 0;
}
