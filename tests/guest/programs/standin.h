/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FEED_PATH "/sys/kernel/debug/standin/feed"
#define ROUNDS_PER_SECOND 4000

/* The guest is an x86-64, but "make tests" builds one of its programs everywhere. */
#ifdef __x86_64__
#define PAUSE "pause"
#else
#define PAUSE ""
#endif

static inline void require(bool condition, const char *what)
{
	if (condition)
		return;
	perror(what);
	exit(EXIT_FAILURE);
}

static inline double seconds_of(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double thread_seconds(void)
{
	return seconds_of(CLOCK_THREAD_CPUTIME_ID);
}

/*
 * Uses at least this much CPU time, and at least the work of that on an idle host. So on a busy
 * one, where a program's start and exit take longer, they are still the same small part of its
 * time. The emulator runs one CPU at a time, and turns to the next at a pause.
 */
static inline void spin(double seconds)
{
	double end = thread_seconds() + seconds;

	for (long round = 0; thread_seconds() < end || round < seconds * ROUNDS_PER_SECOND; round++)
		for (int i = 0; i < 100; i++)
			__asm__ volatile(PAUSE);
}

static inline void feed_to(int fd, const char *line)
{
	require(write(fd, line, strlen(line)) > 0, line);
}

static inline void feed(const char *line)
{
	int fd = open(FEED_PATH, O_WRONLY);

	feed_to(fd, line);
	close(fd);
}
