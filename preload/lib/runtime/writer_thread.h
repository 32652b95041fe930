/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/writer.h"
#include "preload/lib/os/origin.h"
#include "preload/lib/threads/own_thread.h"

/*
 * The one thread that touches the dump folder, which may hang. The sampler leaves it frames and
 * never waits for it.
 */
struct scribe {
	const struct origin *origin;
	struct own_thread thread;
	atomic_uint bell;

	/* The plan: set before the first post, and written again to a file that we remake. */
	struct frame_buffer preamble;
	bool preamble_is_due;

	pthread_mutex_t lock; /* for these four */
	struct frame_buffer samples;
	struct frame_buffer totals;
	bool is_final;
	bool stopping;

	atomic_uint posted;
	atomic_uint written;
	_Atomic uint64_t busy_since_ns; /* 0 while it sleeps */
	const char *_Atomic trouble;	/* the first failure, as a message */
	char trouble_text[PATH_MAX + 128];
};

/* From one of the application's threads. 0 or -errno. */
int scribe_start(struct scribe *scribe, const struct origin *origin);

/* A sample waits for the next totals. If the folder hangs for long, new ones are dropped. */
void scribe_add_sample(struct scribe *scribe, enum frame_type type,
		       const struct wire_layout *layout, const void *sample);
/* Replaces any totals that are still waiting. "Final" ones may be the process's last. */
void scribe_post(struct scribe *scribe, const struct dump_process *process, bool is_final);

/* Waits for all that was posted, but never long. Safe in a signal handler. */
void scribe_flush(struct scribe *scribe);
/* False if the thread hangs. */
bool scribe_stop(struct scribe *scribe);
