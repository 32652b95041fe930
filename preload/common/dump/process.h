/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/activity.h"
#include "preload/common/dump/counts.h"
#include "preload/common/dump/job.h"
#include "preload/common/dump/stacks.h"
#include "preload/common/plan/plan.h"

/*
 * All that one process has counted so far. A dump may hold several versions (see writer.c), and the
 * one with the highest sequence number is valid. Instants are on the node's CLOCK_MONOTONIC. The
 * enums' values are part of the dump format.
 *
 * The window is the time that is measured: from the end of MPI_Init to the start of MPI_Finalize,
 * or without MPI, the life of the process.
 */

#define DUMP_INPUTS_MAX 32
#define DUMP_THREADS_MAX 16384
#define DUMP_READ_PERIODS_MAX 4096
#define DUMP_PAUSES_MAX 1024

enum thread_role {
	THREAD_OTHER,
	THREAD_MAIN,   /* the one that initialised MPI, or else the first */
	THREAD_OPENMP, /* a worker: idle whenever it is outside a parallel region */
	THREAD_ROLE_COUNT,
};

/* Everything here is from within the window. */
struct dump_thread {
	uint32_t tid;
	enum thread_role role;
	uint32_t threads; /* 1, or more in the one record that pools threads that have ended */
	uint64_t lifetime_ns;
	uint64_t cpu_ns;
	uint64_t mpi_ns;
	uint64_t parallel_ns;	/* in outermost OpenMP regions, waits and MPI included */
	uint64_t wait_ns;	/* the part of parallel_ns in barriers and joins */
	uint64_t serial_mpi_ns; /* the part of mpi_ns outside OpenMP regions */
	const char *affinity;	/* the latest, as a CPU list */
	int32_t cpu;		/* where it last ran, or -1 */
	int32_t socket;		/* the one that its affinity kept it on throughout, or -1 */
	struct dump_counts counts;
	uint64_t born_ns; /* from the window's start; 0 in the pool */
};

/*
 * A stretch of time for which this process read one domain. It lasts while any process of the
 * job on the node is within its window, so it can outlast the reader's own.
 */
struct dump_read_period {
	uint32_t domain; /* index into plan.domains */
	uint64_t begin_ns;
	uint64_t end_ns;
	uint64_t busy_ns; /* everybody's CPU time on the whole socket, in steps of 10 ms a CPU */
	struct dump_counts counts;
};

/* A read period that has ended, and has left its process's totals to make room for another. */
struct dump_past_period {
	uint64_t key; /* of the process */
	struct dump_read_period period;
};

/* A stretch of the window in which the process was stopped, as by "scontrol suspend". */
struct dump_pause {
	uint64_t begin_ns;
	uint64_t end_ns;
};

enum ending {
	ENDING_NONE,	 /* running still, or killed */
	ENDING_COMPLETE, /* reached MPI_Finalize; without MPI, exit */
	ENDING_EXIT_WITHOUT_FINALIZE,
	ENDING_ABORT,
	ENDING_EXEC, /* a record of the same lineage goes on from here, if there is one */
	ENDING_COUNT,
};

/* A file that the run was given, and did not change. */
struct dump_input {
	const char *name; /* as in the arguments or the directory; or "standard input" */
	uint64_t bytes;
	uint64_t hash; /* of its first and last 256 KiB */
};

struct dump_process {
	uint64_t key; /* ties samples to their process; unique on a host */
	uint64_t sequence;
	const char *host;
	struct dump_job job;
	uint64_t plan_id; /* hash_bytes() of the plan frame's payload; 0 if there is no plan */
	bool simulated;

	const char *version; /* of the release that wrote this */
	uint64_t lineage;    /* the same before and after exec */
	uint32_t pid;
	uint32_t uid;
	const char *program; /* path */
	const char *build_id;
	const char *command;	 /* with arguments, cut to 512 bytes */
	uint64_t arguments_hash; /* of all that follow the program's name */
	const char *directory;

	bool uses_mpi;
	int32_t rank;	/* in MPI_COMM_WORLD; -1 if unknown or without MPI */
	uint32_t ranks; /* the size of MPI_COMM_WORLD, or 0 */
	int32_t task;	/* the launcher's rank and size; -1 and 0 without one */
	uint32_t tasks;
	const char *mpi_library;
	bool mpi_bytes_known; /* false with an MPI whose handles we do not know */

	uint64_t boot; /* hash of the boot id: monotonic instants compare within one boot only */
	uint64_t begin_wall_ns; /* begin_ns since the epoch, by the node's own clock */
	uint64_t begin_ns;	/* the window */
	uint64_t end_ns;	/* its end, or the time of this update if it is still open */
	enum ending ending;
	uint64_t mpi_init_ns; /* time inside MPI_Init */
	uint64_t mpi_finalize_ns;
	uint64_t peak_memory_bytes;

	/*
	 * The CPU time of the whole process on each of the plan's sockets. It includes MPI_Finalize
	 * and our own threads.
	 */
	uint64_t *socket_cpu_ns;
	size_t socket_count;

	struct dump_thread *threads;
	size_t thread_count;
	struct dump_read_period *read_periods;
	size_t read_period_count;
	struct dump_call *calls;
	size_t call_count;
	struct dump_region *regions;
	size_t region_count;
	struct dump_object *objects;
	size_t object_count;
	struct dump_profile_entry *entries;
	size_t entry_count;
	struct note *notes;
	size_t note_count;

	/* Some of these calls are known to be missing, and a note says why. */
	bool mpi_unrecorded;
	bool openmp_unrecorded;

	/* Of the first task under "dramtally run" or "simulate". */
	struct dump_input *inputs;
	size_t input_count;

	/* Of a process that was sampled: */
	struct dump_stack_node *stack_nodes;
	size_t stack_node_count;
	struct dump_snapshot *snapshots;
	size_t snapshot_count;
	struct dump_usage usage;
	struct dump_call_site *call_sites;
	size_t call_site_count;

	struct dump_pause *pauses; /* in order of time */
	size_t pause_count;
};

/* For wire_peek(): the fields up to and including the sequence number. */
#define DUMP_PROCESS_FIELDS_TO_SEQUENCE 2
/* And those before the stack nodes, which are most of a sampled process's record. */
#define DUMP_PROCESS_FIELDS_BEFORE_STACKS 43

extern const struct wire_layout dump_process_layout;
extern const struct wire_layout dump_past_period_layout;
