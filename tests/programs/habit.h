/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/*
 * A habit is something that applications do and that a profiler could get in the way of. Each
 * prints what it sees of its own process, so that runs with and without us can be compared.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct habit {
	const char *name;
	int (*run)(char **argv);
};

/* A team of one starts the recording, and leaves no worker thread behind. */
static inline void start_team(void)
{
	static volatile int members;

#pragma omp parallel num_threads(1)
	members++;
}

static inline double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline void work_for(double cpu_seconds)
{
	double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + cpu_seconds;

	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
		continue;
}

static inline int run_habit(const struct habit *habits, size_t count, char **argv)
{
	for (size_t i = 0; argv[1] && i < count; i++) {
		if (strcmp(argv[1], habits[i].name) == 0) {
			start_team();
			return habits[i].run(argv);
		}
	}
	fprintf(stderr, "no such habit\n");
	return 99;
}
