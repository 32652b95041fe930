/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <sys/types.h>

#include "preload/common/dump/process.h"
#include "preload/common/plan/plan.h"
#include "preload/common/settings/settings.h"

/* What the runtime lends a source or a recorder while it adds its part to a process's totals. */
struct totals {
	struct dump_process *process;
	struct arena *arena; /* lasts until the totals are encoded */
	/* The index of this object in process->objects, where it is added if new; or -1. */
	int32_t (*add_object)(struct totals *totals, const char *path, const char *build_id);
	void (*add_note)(struct totals *totals, const char *code, const char *message);
};

/*
 * An origin of counts for threads. All calls come from the runtime's own threads, one at a time,
 * and so descriptors are in their private table. Any function but start() may be NULL.
 */
struct source {
	/* Bytes of zeroed state that the runtime keeps for each thread. */
	size_t thread_state_size;

	/* How many times slower the process runs for this source's sake. May precede start(). */
	unsigned int (*slowdown)(void);
	/* Fills in a plan of its own and returns true, if it has to replace the probe's. */
	bool (*make_plan)(struct plan *plan, struct arena *arena);
	/* Does this source have anything to do? Also the first call in a forked child. */
	bool (*start)(const struct plan *plan, const struct settings *settings);

	void (*open_thread)(void *state, pid_t tid);
	/*
	 * Adds what the thread has counted since the last call, about every second. It is also
	 * called once after the thread has ended. cpu_ns is its CPU time since the last call.
	 */
	void (*read_thread)(void *state, uint64_t cpu_ns, struct dump_counts *counts);
	/* After the last read of a window or thread: adds whatever was being carried over. */
	void (*settle_thread)(void *state, struct dump_counts *counts);
	void (*close_thread)(void *state);

	/* For a source that cannot wait a second between calls. Returns how long it can. */
	uint64_t (*tick)(void);

	/* The window opens, or opens anew: forget what is held for describe(). */
	void (*begin)(void);
	/* The window has closed: hold on to what describe() would give now. */
	void (*end)(void);
	void (*describe)(struct totals *totals);
};

/* Enters a source into the library, so that an optional one is just a file to leave out. */
#define DEFINE_SOURCE(name)                            \
	static const struct source *const name##_entry \
		__attribute__((used, section("dramtally_sources"))) = &(name)
