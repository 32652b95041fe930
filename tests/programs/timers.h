/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/*
 * A program's own record of when each thread worked. A sleep lasts longer on a busy machine, so a
 * test works out what it expects from these times (tests/lib/textbook.jq), and not from the ones
 * that the program asked for.
 */

#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/programs/pause.h"

#define SPANS_MAX 64
#define NO_TEAM 0

static struct span {
	long thread;
	int team;
	double from, to;
} spans[SPANS_MAX];
static int span_count;

static inline double now_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Each call of a parallel region has a team number of its own. Work of 0 ms only marks a time. */
static inline void work_ms(int team, long ms)
{
	struct span *span = &spans[__atomic_fetch_add(&span_count, 1, __ATOMIC_RELAXED)];

	*span = (struct span){ syscall(SYS_gettid), team, now_seconds(), 0 };
	if (ms > 0)
		pause_ms(ms);
	span->to = now_seconds();
}

/* A line of JSON for each, in one write, so that the lines of ranks do not mix. */
static inline void print_spans(void)
{
	for (int i = 0; i < span_count; i++)
		dprintf(STDOUT_FILENO,
			"{\"thread\": %ld, \"team\": %d, \"from\": %f, \"to\": %f}\n",
			spans[i].thread, spans[i].team, spans[i].from, spans[i].to);
}
