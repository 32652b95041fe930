/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/process.h"
#include "preload/common/dump/timeline.h"
#include "preload/common/support/alloc.h"

/* Makes up jobs and has the real writer dump them. Times are in seconds. It aborts on any error. */

/* On every host, time 0 is this long after the boot and after the epoch, unless it is skewed. */
#define BOOT_SECONDS 1000
#define EPOCH_SECONDS 1800000000

/* The thread events of plan_new(), in two groups. */
enum {
	EVENT_CYCLES,
	EVENT_INSTRUCTIONS,
	EVENT_SCALAR,
	EVENT_VECTOR,
	USUAL_EVENTS
};
enum {
	GROUP_CYCLES,
	GROUP_FLOPS
};

struct actor {
	struct scene *scene;
	const struct plan *plan;
	struct dump_process process;
	struct dump_sample *samples;
	size_t sample_count;
	struct dump_traffic *traffic;
	size_t traffic_count;
	double lateness; /* with which it wakes to read a socket */
};

/* Set the directory and zero the rest. */
struct scene {
	const char *dir;
	struct arena arena;
	struct actor **actors;
	size_t actor_count;
	uint32_t pids;
};

/* What is left out means job 1, step 0, host n0, 10 s, and no MPI. */
struct casting {
	const char *job, *step, *host;
	int32_t rank;
	uint32_t ranks;
	double begin, seconds;
	uint32_t socket; /* its main thread is bound to one core there, and busy throughout */
	double skew;	 /* of the host's wall clock */
	uint32_t restarts;
};

static inline uint64_t ns(double seconds)
{
	return (uint64_t)(seconds * 1e9 + 0.5);
}

/* With 64 bytes to a count, for reads and for writes on each channel. A core is one CPU. */
struct plan *plan_new(struct scene *scene, uint32_t sockets, uint32_t cores, uint32_t channels);
/* Has no events, for this reason. */
struct plan *plan_without_counters(struct scene *scene, const char *reason);
/* Its thread events count FLOPs, bytes read and bytes written, in this order. */
struct plan *plan_simulated(struct scene *scene);
/* Each returns the event's index. A thread's gets a group and a set of its own. */
size_t plan_add_thread_event(struct scene *scene, struct plan *plan, struct plan_event event);
size_t plan_add_socket_event(struct scene *scene, struct plan *plan, size_t domain,
			     struct plan_event event);

struct actor *scene_add(struct scene *scene, const struct plan *plan, struct casting casting);
#define ACTOR(scene, plan, ...) scene_add(scene, plan, (struct casting){ __VA_ARGS__ })

/* Counts of 0, all counted for this long. */
struct dump_counts counts_new(struct scene *scene, size_t values, size_t schedules, double seconds);

/* These give the address of an item, which the next of its kind may move. */
struct dump_thread *actor_add_thread(struct actor *actor, enum thread_role role, uint32_t cpu);
struct dump_call *actor_add_call(struct actor *actor, struct dump_call call);
struct dump_region *actor_add_region(struct actor *actor, enum region_kind kind, const char *name,
				     double seconds);
struct dump_profile_entry *actor_add_profile_entry(struct actor *actor,
						   struct dump_profile_entry entry);

/* Bytes a second from an instant on. Lists of these end with one of zeros after the first. */
struct phase {
	double from, reads, writes;
};

/* Reads a domain, with its timeline, while so many of the socket's CPUs are busy. */
struct dump_read_period *actor_read(struct actor *actor, uint32_t domain, double begin, double end,
				    double busy_cpus, const struct phase *phases);
#define STEADY(reads, writes) ((const struct phase[]){ { 0, reads, writes }, { 0 } })

/* Samples of its whole window at these rates, in the intervals that the library would use. */
void actor_sample(struct actor *actor, double flops, double bytes, double mpi_share);

/* DIR/JOB/STEP/HOST.dump */
const char *actor_path(const struct actor *actor);

/* Writes what has been added since the last time. */
void scene_write(struct scene *scene);
