/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/analysis/common/amounts.h"
#include "post/analysis/common/event_map.h"
#include "post/analysis/common/mix.h"
#include "post/analysis/common/series.h"
#include "post/analysis/common/warnings.h"
#include "post/dumps/read_periods.h"
#include "post/model/model.h"
#include "post/symbols/functions.h"
#include "preload/common/base/text.h"

/*
 * The working state of the first half of the analysis, which reduces one host's records to what the
 * job needs of them. Hosts are independent, so several threads analyse them in parallel, and each
 * thread has only one host's records in memory. Instants are seconds on the host's own time axis.
 */

struct thread_detail {
	const struct event_map *event_map;
	double born;
	bool has_slot;
	double slots; /* its share of its rank's thread slots */
	double cpu_seconds;
	double parallel_seconds;
	double serial_mpi_seconds;
	struct tally tallies[]; /* one for each derived event of the event map */
};

/* The kinds of call of which some are known to be missing. What needs their time is unavailable. */
struct unrecorded {
	bool mpi;
	bool openmp;
};

struct rank_detail {
	struct span window;
	double suspended_seconds; /* a part of the window, and none of the rank's seconds */
	bool simulated;
	bool uses_mpi;
	bool is_singleton; /* rank 0 of 1, though the launcher started more tasks */
	uint32_t world;	   /* the size of its MPI world or launch; 0 if unknown */
	struct unrecorded unrecorded;
	double cpu_seconds;
	double *socket_cpu_seconds; /* one for each of the host's sockets */
	double mpi_init_seconds;
	double mpi_finalize_seconds;
	double peak_memory_bytes;
	double mean_work_seconds; /* these two: summed over OpenMP regions */
	double longest_work_seconds;
	double slots;				 /* see node/thread_slots.h */
	double useful_seconds;			 /* summed over those slots */
	double greatest_useful_seconds;		 /* of the busiest slot */
	const struct model_rank *simulated_rank; /* the same rank of the simulated run */
};

/* Two runs are taken to do the same work if this is equal. Each member is a sum over ranks. */
struct signature {
	uint64_t build;
	uint64_t arguments;
	uint64_t directory;
	uint64_t collective_calls;
	/* These two can vary a little with the timing, as where a code balances its load. */
	uint64_t region_calls;
	uint64_t sent_bytes;
	/*
	 * Concurrent OpenMP threads, plus all other threads. The number of OpenMP threads ever
	 * created varies between runs, so it is not compared.
	 */
	uint64_t threads;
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

	/* The process that describes the step here (see rank_leads()), and its texts. */
	const struct model_rank *leader;
	const char *command;
	const char *directory;
	const char *mpi_library;
	const char *build_id;
	uint64_t arguments_hash;
	struct dump_input *inputs;
	size_t input_count;
};

struct host_socket {
	struct model_socket model;
	const char *cpus;
	struct map events; /* of struct event_total */
	struct series series;
};

struct host {
	struct model_node model; /* first, so that a pointer to the node can be cast to its host */
	bool simulated;
	bool by_resctrl; /* its bytes are those of the job's group there */
	struct dump_job identity;
	double epoch;  /* its instant 0, in seconds since the epoch by its own wall clock */
	double offset; /* its instant 0 on the job's time axis */
	bool placed;

	struct spans windows;
	double suspended_seconds; /* of the process that was stopped for longest */
	struct node_step *node_steps;
	size_t node_step_count;
	struct model_rank *ranks; /* in the order of the node steps */
	size_t rank_count;
	struct host_socket *sockets; /* by id */
	size_t socket_count;

	struct amounts amounts;
	struct series series;
	struct map events; /* of struct event_total */
	struct map calls;  /* of struct model_call */
	struct warnings warnings;
};

/* What is needed only while one host is being analysed. */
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
	unsigned int faults; /* a bit for each enum fault that was seen */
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

/* The rank's window on the job's time axis. Valid after clocks_align(). */
static inline struct span rank_window_in_job(const struct model_rank *rank)
{
	return span_moved(rank->detail->window, ((const struct host *)rank->node)->offset);
}

/* Writable access to the detail, for the code that builds the rank. */
static inline struct rank_detail *rank_detail(struct model_rank *rank)
{
	return (struct rank_detail *)rank->detail;
}
