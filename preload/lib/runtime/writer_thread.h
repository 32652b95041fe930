/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/writer.h"
#include "preload/lib/os/origin.h"
#include "preload/lib/runtime/kept_builds.h"
#include "preload/lib/threads/own_thread.h"

/*
 * The one thread that touches the dump directory, which may hang.
 *
 * The sampler leaves frames in two buffers, and never waits. Timeline frames pile up, to a limit.
 * New totals replace those that are still waiting, since they are cumulative. The writer swaps both
 * buffers for empty ones under the lock, and writes without it, so a write that hangs holds up
 * nobody. "posted" counts the totals left, and "written" those that have been dealt with, well or
 * not.
 *
 * A process that is about to end or exec waits for the two to meet, but gives up once one write has
 * taken three seconds. If the process dies, the dump keeps the last totals that were written whole.
 */
struct writer_thread {
	const struct origin *origin;
	struct own_thread thread;
	atomic_uint bell;

	/* The plan: set before the first post, and written again to a file that we remake. */
	struct frame_buffer preamble;
	bool preamble_is_due;

	struct kept_builds builds;

	struct lock lock; /* for these four */
	struct frame_buffer samples;
	struct frame_buffer totals;
	bool is_final;
	bool stopping;

	atomic_uint posted;
	atomic_uint written;
	_Atomic uint64_t busy_since_ns; /* 0 while it sleeps */
	const char *_Atomic warning;	/* the first failure, as a message */
	char warning_text[PATH_MAX + 128];
};

/* From one of the application's threads. 0 or -errno. */
int writer_thread_start(struct writer_thread *writer, const struct origin *origin);

/* Takes a struct writer_thread. The frame waits for the next totals. If the directory hangs for
 * long, new ones are dropped. */
void writer_thread_add_frame(void *sink, enum frame_type type, const struct wire_layout *layout,
			     const void *sample);
/* Replaces any totals that are still waiting. "Final" ones may be the process's last. */
void writer_thread_post(struct writer_thread *writer, const struct dump_process *process,
			bool is_final);

/* Waits for all that was posted, but never long. Safe in a signal handler. */
void writer_thread_flush(struct writer_thread *writer);

/* The same, until a deadline of the caller's and with no warning. False if the time ran out. */
bool writer_thread_await(struct writer_thread *writer, uint64_t deadline);
/* False if the thread hangs. */
bool writer_thread_stop(struct writer_thread *writer);
