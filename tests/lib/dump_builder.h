/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/process.h"
#include "preload/common/dump/timeline.h"
#include "preload/common/support/alloc.h"

/*
 * Builds fake jobs, and writes their dumps with the real writer. Times are in seconds. It aborts on
 * any error.
 */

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

struct fake_process {
	struct dump_builder *builder;
	const struct plan *plan;
	struct dump_process process;
	struct dump_sample *samples;
	size_t sample_count;
	struct dump_traffic *traffic;
	size_t traffic_count;
	double lateness; /* how late it wakes to read a socket */
};

/* Set the directory and zero the rest. */
struct dump_builder {
	const char *dir;
	struct arena arena;
	struct fake_process **fakes;
	size_t fake_count;
	uint32_t pids;
};

/* Describes a process to add. Zeroed members mean job 1, step 0, host n0, 10 s, and no MPI. */
struct process_spec {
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
struct plan *plan_new(struct dump_builder *builder, uint32_t sockets, uint32_t cores,
		      uint32_t channels);
/* Has no events, for this reason. */
struct plan *plan_without_counters(struct dump_builder *builder, const char *reason);
/* Its thread events count FLOPs, bytes read and bytes written, in this order. */
struct plan *plan_simulated(struct dump_builder *builder);
/* Each returns the event's index. A thread's gets a group and a set of its own. */
size_t plan_add_thread_event(struct dump_builder *builder, struct plan *plan,
			     struct plan_event event);
size_t plan_add_socket_event(struct dump_builder *builder, struct plan *plan, size_t domain,
			     struct plan_event event);

struct fake_process *builder_add(struct dump_builder *builder, const struct plan *plan,
				 struct process_spec spec);
#define ADD_PROCESS(builder, plan, ...) \
	builder_add(builder, plan, (struct process_spec){ __VA_ARGS__ })

/* Counts of 0, all counted for this long. */
struct dump_counts counts_new(struct dump_builder *builder, size_t values, size_t schedules,
			      double seconds);

/* These return the new item, which may move when the next of its kind is added. */
struct dump_thread *fake_add_thread(struct fake_process *fake, enum thread_role role, uint32_t cpu);
struct dump_call *fake_add_call(struct fake_process *fake, struct dump_call call);
struct dump_region *fake_add_region(struct fake_process *fake, enum region_kind kind,
				    const char *name, double seconds);
struct dump_profile_entry *fake_add_profile_entry(struct fake_process *fake,
						  struct dump_profile_entry entry);

/* Bytes per second from an instant on. A list of phases ends with a zeroed one. */
struct phase {
	double from, reads, writes;
};

/* Reads a domain, with its timeline, while so many of the socket's CPUs are busy. */
struct dump_read_period *fake_read(struct fake_process *fake, uint32_t domain, double begin,
				   double end, double busy_cpus, const struct phase *phases);
#define STEADY(reads, writes) ((const struct phase[]){ { 0, reads, writes }, { 0 } })

/* Samples of its whole window at these rates, in the intervals that the library would use. */
void fake_sample(struct fake_process *fake, double flops, double bytes, double mpi_share);

/* DIR/JOB/STEP/HOST.dump */
const char *fake_path(const struct fake_process *fake);

/* Writes what has been added since the last time. */
void builder_write(struct dump_builder *builder);
