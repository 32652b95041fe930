/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <sys/types.h>

#include "preload/common/dump/frame.h"
#include "preload/common/dump/process.h"
#include "preload/common/plan/plan.h"
#include "preload/common/settings/launcher.h"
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
	/* Adds events of its own to the process's copy of the plan, and returns whether it has. */
	bool (*amend_plan)(struct plan *plan, const struct settings *settings,
			   const struct launch *launch, struct arena *arena);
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

/* Running totals of the sockets that this process reads. */
struct socket_reading {
	uint64_t read_bytes;
	uint64_t write_bytes;
	uint64_t unsplit_bytes;
	bool is_read; /* false if there is none */
};

/* What the runtime lends a source for one domain. It all lasts as long as the recording. */
struct domain_context {
	const struct plan *plan;
	const struct settings *settings;
	struct watch *watch;
	uint32_t index; /* into the plan's domains */
	uint64_t process_key;
	struct arena *arena;
	/* Appends a frame to the dump's timeline. */
	void (*add_frame)(void *sink, enum frame_type type, const struct wire_layout *layout,
			  const void *record);
	void *sink;
};

struct parcel;

/*
 * An origin of counts for a domain, such as a socket's memory controllers. The election says when
 * this process is to read the domain: from begin() to end(), which is a read period. All calls come
 * from the sampler.
 */
struct domain_source {
	/* The state for one domain; NULL if there is nothing to read there. */
	void *(*create)(const struct domain_context *context);

	/* Takes hold of the counters, if it has not yet. It comes before each begin(). */
	void (*open)(void *state);
	void (*begin)(void *state);
	/* Within a period: reads about every second, and adds to the timeline if an interval ends.
	 */
	void (*tick)(void *state, bool ends_interval);
	/* Within a period: reads now, and adds the period's traffic so far. */
	void (*read)(void *state, struct socket_reading *sum);
	void (*end)(void *state);
	/* Lets go of the counters, for another process to have. It may come without an open(). */
	void (*close)(void *state);

	/* Between periods: those so far were before MPI_Init, and do not count. */
	void (*forget)(void *state);
	void (*describe)(void *state, struct totals *totals);

	/*
	 * After end() in a reader that leaves, and before open() in its successor: passes on the
	 * running counters, so that the next period begins where the last one ended. May be NULL.
	 */
	void (*hand_over)(void *state, struct parcel *parcel);
};

/* These enter a source into the library, so that an optional one is just a file to leave out. */
#define DEFINE_SOURCE(name)                            \
	static const struct source *const name##_entry \
		__attribute__((used, section("dramtally_sources"))) = &(name)
#define DEFINE_DOMAIN_SOURCE(name)                            \
	static const struct domain_source *const name##_entry \
		__attribute__((used, section("dramtally_domain_sources"))) = &(name)
