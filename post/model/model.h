/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdarg.h>
#include <stdint.h>
#include <sys/types.h>

#include "post/model/metric.h"
#include "post/model/profile.h"
#include "preload/common/dump/process.h"

/*
 * All that is known about one job, or one step of it: what every output prints. load.h
 * makes one. Its texts are printable; outside figures they are never NULL, and empty if unknown.
 */

/* Rates in one interval, or NAN where nothing was counted then. */
struct model_point {
	double begin_seconds; /* since the job began */
	double seconds;
	double bytes_per_second;
	double read_bytes_per_second;
	double write_bytes_per_second;
	double flops_per_second;
	double intensity;
	double mpi_share;
};

/* An event of DRAMTALLY_EVENTS. */
struct model_event {
	const char *name;
	bool of_sockets; /* or else of threads */
	struct figure count;
};

struct model_channel {
	const char *name;
	enum memory_kind memory;
	struct figure bytes, read_bytes, write_bytes, bytes_per_second;
};

/* A socket's traffic is its whole count, whoever caused it. */
struct model_socket {
	const struct model_node *node;
	uint32_t id;
	uint32_t cores;
	uint32_t job_cores;  /* the cores that the job could keep busy; roofs are scaled to these */
	double read_seconds; /* for which its memory controllers were read */
	bool shared;	     /* others used it too */
	double job_share;    /* of its traffic: 1 if not shared, 0 if only others used it */
	struct metrics metrics;
	struct model_channel *channels;
	size_t channel_count;
	struct figure *events;	  /* one for each of model.events */
	double *bytes_per_second; /* one for each of model.points, or NAN; NULL if none was read */
};

/* More threads than the cores that they were held to. Zeroed if there were not. */
struct model_crowding {
	double threads;
	uint32_t cores;
	bool others_were_idle;
};

struct model_node {
	const char *host;
	/* processor, topology and capabilities; NULL if the probe failed */
	const struct plan *plan;
	const char *processor;
	uint32_t cores;
	uint32_t job_cores;
	uint32_t ranks;
	uint32_t threads;
	double elapsed_seconds;
	struct metrics metrics;
	struct model_socket **sockets; /* by id */
	size_t socket_count;
	struct model_crowding crowding;
};

/* There can be millions of threads, so their figures are made on demand: model_thread_metrics(). */
struct model_thread {
	uint32_t tid;
	enum thread_role role;
	uint32_t threads;     /* 1, or more in the row that pools threads that have ended */
	int32_t cpu;	      /* where it last ran, or -1 */
	int32_t socket;	      /* the id of the one that it was kept on, or -1 */
	const char *affinity; /* a CPU list */
	double seconds; /* its life within the window; it was idle for what the next three leave */
	double useful_seconds;
	double mpi_seconds;
	double wait_seconds; /* in OpenMP's barriers and joins */
	const struct thread_detail *detail;
};

/* A process, across any exec. Its figures come from model_rank_metrics(). */
struct model_rank {
	const struct model_step *step;
	const struct model_node *node;
	int32_t rank; /* in MPI_COMM_WORLD; without MPI, its task; -1 beside MPI ranks */
	uint32_t pid;
	const char *program; /* without its directory */
	enum ending ending;
	double seconds; /* its window; the next three are how its main thread spent that */
	double useful_seconds;
	double mpi_seconds;
	double wait_seconds;
	struct model_thread *threads; /* the main one first */
	size_t thread_count;
	const struct rank_detail *detail;
};

/*
 * A job can have millions of threads, so the model stores no figures for ranks and threads. The
 * analysis leaves these functions in each step instead, and they compute one row at a time.
 */
struct rank_evaluator {
	void (*rank_metrics)(const struct model_rank *rank, struct metrics *metrics);
	void (*thread_metrics)(const struct model_rank *rank, const struct model_thread *thread,
			       struct metrics *metrics);
	struct figure (*thread_event)(const struct model_rank *rank,
				      const struct model_thread *thread,
				      const struct model_event *event);
};

/* One launch. A step that ran again after a requeue is there once for each run. */
struct model_step {
	const char *id;
	uint32_t restarts;
	const char *program; /* without its directory */
	const char *command;
	const char *directory;
	const char *build_id;
	uint64_t arguments_hash;
	const struct dump_input *inputs; /* those that are known, of its first task */
	size_t input_count;
	const char *mpi_library;
	bool complete;
	double begin_seconds; /* since the job began */
	double elapsed_seconds;
	uint32_t nodes, ranks, ranks_expected, threads;
	const char *missing_ranks;    /* those without a record, as "3,8-11", cut with "..." */
	const char *unfinished_ranks; /* killed, crashed or still running */
	struct metrics metrics;
	const struct rank_evaluator *evaluator;
};

struct model_call {
	const char *name;
	bool collective;
	uint64_t count; /* this and the rest: summed over ranks */
	double seconds;
	uint64_t bytes;
	bool bytes_known;
	double share; /* of the ranks' time */
};

/* The part of those calls that one line made. */
struct model_call_site {
	struct place place; /* its function is NULL if the code is unknown */
	struct model_call call;
};

struct model_region {
	const char *name; /* as marked; for OpenMP, "function (file:line)" or the best to be had */
	enum region_kind kind;
	const char *file;
	unsigned int line; /* 0 if unknown */
	uint64_t count;	   /* summed over ranks */
	double seconds;	   /* the mean of the ranks that entered it, which its rates divide by */
	uint32_t ranks;
	uint32_t team_size;
	/* Of an OpenMP region: the routine in which it stands, and a rank's mean of these two. */
	const char *function;
	double mean_work_seconds;
	double longest_work_seconds;
	uint64_t address; /* these two: of its body; 0 if unknown */
	uint64_t code_bytes;
	struct metrics metrics;
	struct figure *events; /* one for each of model.events */
};

struct model_function {
	const char *name;
	const char *object; /* the program or library, without its directory */
	const char *file;
	unsigned int line;
	bool waiting;	/* it stands for all the time inside the MPI or the OpenMP library */
	double seconds; /* CPU time of all threads; NAN if there was only a simulated run */
	double inclusive_seconds; /* with all that it called; NAN without stacks */
	struct metrics metrics;
	struct figure cache_bytes[CACHE_LEVELS];
};

struct model_warning {
	const char *code;
	const char *message; /* whole sentences, with what to do */
	/* a file is damaged, unreadable or out of place; the job itself may be fine */
	bool about_dumps;
};

struct model_job {
	struct dump_job identity; /* its step is empty unless one was asked for */
	const char *id;		  /* "JOB", or "JOB.STEP" if one step was asked for */
	const char *program;	  /* the one that took the most CPU time, over all steps */
	const char *command;	  /* of its busiest step */
	const struct model_step *busiest_step;
	bool complete;
	bool simulated; /* there is only a simulated run: counts and an intensity, but no rates */
	double begin_time; /* seconds since the epoch */
	double end_time;
	double elapsed_seconds; /* the union of the windows */
	double core_seconds;	/* each node's job_cores x its elapsed time */
	uint32_t nodes;
	uint32_t ranks; /* this and the next three: summed over steps */
	uint32_t ranks_expected;
	uint32_t threads;
	double thread_slots; /* the threads that could work at one time, summed over ranks */
	uid_t owner;	     /* of the dump files, whatever they claim */
	bool mixed_owners;   /* then owner is the first file's */
	/* If the dumps also hold an earlier job of this number: an instant between the two. Or 0.
	 */
	double namesake_before;
};

/* The simulated run whose counts fill in what the native run lacks, or that stands alone. */
struct model_simulation {
	const char *id;
	uint64_t cache_bytes; /* of one rank */
	bool forced;	      /* paired on request, though the runs differ */
};

#define MODEL_SLOWEST_MAX 5
#define MODEL_OUTLIERS_MAX 5

struct model {
	struct model_job job;
	struct metrics metrics;
	const struct model_simulation *simulation; /* NULL if no figure is simulated */
	/* For each subject, the capability of the node that has the worst one. */
	struct plan_capability capabilities[SUBJECT_COUNT];

	struct model_step *steps; /* in order of time */
	size_t step_count;
	struct model_node **nodes; /* in natural order of their names */
	size_t node_count;
	struct model_socket **sockets; /* by node, then id */
	size_t socket_count;
	struct model_rank **ranks; /* by step, then rank */
	size_t rank_count;
	/*
	 * The ranks with the most time outside MPI, for which the others wait. None if there is one
	 * rank.
	 */
	const struct model_rank *slowest[MODEL_SLOWEST_MAX];
	size_t slowest_count;
	/* The job's sockets whose bandwidth is far from their median, the farthest first. */
	const struct model_socket *outliers[MODEL_OUTLIERS_MAX];
	size_t outlier_count;
	double median_socket_bytes_per_second;

	struct model_call *calls; /* these four: the costliest first */
	size_t call_count;
	struct model_call_site *call_sites;
	size_t call_site_count;
	struct model_region *regions;
	size_t region_count;
	struct model_function *functions;
	size_t function_count;
	struct model_event *events;
	size_t event_count;
	const struct model_profile *profile; /* NULL if no stack was sampled */

	/* The timeline, in intervals of equal length but for the last. A simulated run has none. */
	struct model_point *points;
	size_t point_count;
	/* The timeline's means. They stay when a simulated run's figures replace the job's. */
	struct figure timeline_bandwidth;
	struct figure timeline_flop_rate;

	struct model_warning *warnings;
	size_t warning_count;

	struct arena arena; /* holds the model; others may add what should live as long */
	struct job_state *state;
};

/* NULL if the job made no such call. */
const struct model_call *model_call_named(const struct model *model, const char *name);

/* Whether the whole job has a value for this metric. */
static inline bool model_has(const struct model *model, enum metric metric)
{
	return figure_known(&model->metrics.of[metric]);
}

void model_rank_metrics(const struct model_rank *rank, struct metrics *metrics);
void model_thread_metrics(const struct model_rank *rank, const struct model_thread *thread,
			  struct metrics *metrics);
/* The count of one of model.events, for a thread, or for the whole rank if that is NULL. */
struct figure model_thread_event(const struct model_rank *rank, const struct model_thread *thread,
				 const struct model_event *event);

void model_warn(struct model *model, const char *code, const char *format, ...) PRINTF_LIKE(3);

/* Formats a warning, and replaces what is unprintable in it. */
struct model_warning model_warning_of(struct arena *arena, const char *code, const char *format,
				      va_list arguments);

/* "completed" or "incomplete". */
const char *state_name(bool complete);
