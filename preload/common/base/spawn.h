/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "preload/common/base/arena.h"

/*
 * Runs a helper program so that the process around us never notices: it gets no SIGCHLD, and its
 * wait(-1) finds no child. The helper's standard input and error are /dev/null.
 */
struct spawn {
	pid_t go_between;
	struct spawn_shared *shared;
	int channel; /* from which to read what the helper writes */
};

/* Takes over a pipe or a pair of sockets, whose second end is the helper's standard output. */
int spawn_start(struct spawn *spawn, const char *const argv[], const char *const envp[],
		const int ends[2]);

/*
 * Closes the channel, waits until the deadline (of clock_now()) at most, and then kills the helper.
 * Returns its wait status, -ETIMEDOUT, or the -errno of an exec that failed.
 */
int spawn_finish(struct spawn *spawn, uint64_t deadline);

/* A deadline that another thread may move while we wait. */
typedef _Atomic uint64_t moving_deadline;

/* Runs a helper to its end and keeps its output. Returns as spawn_finish() does. */
int spawn_capture_until(const char *const argv[], const char *const envp[],
			const moving_deadline *deadline, struct arena *arena, void **output,
			size_t *size);

static inline int spawn_capture(const char *const argv[], const char *const envp[],
				uint64_t deadline, struct arena *arena, void **output, size_t *size)
{
	moving_deadline fixed = deadline;

	return spawn_capture_until(argv, envp, &fixed, arena, output, size);
}

/* Reads a pipe or socket to its end, or fails with -ETIMEDOUT at the deadline. */
int read_to_end(int fd, const moving_deadline *deadline, struct arena *arena, void **data,
		size_t *size);
