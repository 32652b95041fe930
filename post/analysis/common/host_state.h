/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/amounts.h"
#include "post/analysis/common/event_map.h"
#include "post/analysis/common/series.h"
#include "post/analysis/common/warnings.h"
#include "post/dumps/read_periods.h"
#include "post/model/model.h"
#include "post/symbols/functions.h"
#include "preload/common/base/text.h"

/*
 * The first half of the analysis: one host's records boiled down to what the job needs of them.
 * Hosts know nothing of each other, so they are worked on side by side, and only one host's
 * records for each thread are in memory at a time. Instants are on the host's own time.
 */

struct thread_detail {
	const struct event_map *event_map;
	double born;
	bool has_slot;
	double slots; /* its part of its rank's */
	double cpu_seconds;
	double parallel_seconds;
	double serial_mpi_seconds;
	struct tally tallies[]; /* one for each of the scheme's meters */
};

struct rank_detail {
	struct span window;
	bool simulated;
	bool uses_mpi;
	bool is_singleton; /* rank 0 of 1, though the launcher started more tasks */
	uint32_t world;	   /* how many there should be, numbered from 0; 0 if unknown */
	double cpu_seconds;
	double *socket_cpu_seconds; /* one for each of the host's sockets */
	double mpi_init_seconds;
	double mpi_finalize_seconds;
	double peak_memory_bytes;
	double mean_work_seconds; /* these two: summed over OpenMP regions */
	double longest_work_seconds;
	double slots;				 /* see seats.h */
	double useful_seconds;			 /* of all those */
	double greatest_useful_seconds;		 /* of any one */
	const struct model_rank *simulated_rank; /* the same rank of the simulated run */
};

/* What must be equal for two runs to do the same work: sums over ranks, of hashes and of calls. */
struct signature {
	uint64_t build;
	uint64_t arguments;
	uint64_t directory;
	uint64_t collective_calls;
	uint64_t threads; /* seats, and threads that take none: how many pass through a seat is
			     chance */
};

/* What one step did on one host. */
struct node_step {
	struct host *host;
	struct step *step;
	const char *id;
	uint32_t restarts;
	struct spans windows;
	struct model_rank *ranks;
	size_t rank_count;
	struct amounts amounts;
	struct mix mix;
	struct signature signature;
	struct map regions; /* of struct region_tallies */

	/* Of its leading process: a rank of MPI if there is one, and the lowest or busiest. */
	const struct model_rank *leader;
	const char *command;
	const char *directory;
	const char *mpi_library;
};

struct host_socket {
	struct model_socket model;
	const char *cpus;
	struct map events; /* of struct event_total */
	struct series series;
};

struct host {
	struct model_node model; /* first, so that a node leads to its host */
	bool simulated;
	struct dump_job identity;
	double epoch;  /* when its time is 0, by its own wall clock */
	double offset; /* the same on the job's time */
	bool placed;

	struct spans windows;
	struct node_step *node_steps;
	size_t node_step_count;
	struct model_rank *ranks; /* by part */
	size_t rank_count;
	struct host_socket *sockets; /* by id */
	size_t socket_count;

	struct amounts amounts;
	struct series series;
	struct map events; /* of struct event_total */
	struct map calls;  /* of struct model_call */
	struct warnings warnings;
};

/* A host while it is being worked on. */
struct host_work {
	struct host *host;
	struct arena *arena; /* the host's */
	struct arena *scratch;
	const struct records *records; /* of all the job's steps, since any may read a socket */
	const char *only_step;	       /* NULL for all */
	struct profile_sums *entries;  /* NULL if regions and functions are not wanted */

	struct spans all_windows;
	struct domain_readings *domains;
	size_t domain_count;
	struct map event_maps;
	unsigned int faults; /* a bit for each that was seen */
};

/* Whether the record is of the step that was asked for. */
static inline bool host_wants(const struct host_work *work, const struct record *record)
{
	return !work->only_step || text_equal(record->process.job.step, work->only_step);
}

/* The index in host.sockets of the socket with this id, or -1. */
static inline int host_socket_index(const struct host *host, int64_t id)
{
	for (size_t i = 0; i < host->socket_count; i++)
		if (host->sockets[i].model.id == id)
			return (int)i;
	return -1;
}

/* Once the hosts are on the job's time. */
static inline struct span rank_window_in_job(const struct model_rank *rank)
{
	return span_moved(rank->detail->window, ((const struct host *)rank->node)->offset);
}

/* The detail of a rank that is still being made. */
static inline struct rank_detail *rank_detail(struct model_rank *rank)
{
	return (struct rank_detail *)rank->detail;
}
