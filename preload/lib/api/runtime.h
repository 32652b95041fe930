/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "preload/lib/api/source.h"

/*
 * What the wrappers in mpi/, omp/ and preload/lib/regions/ see of the runtime. Every function may
 * be called at any time, before our constructor and during exit() too.
 */

enum recorder_slot {
	RECORDER_MPI,
	RECORDER_OPENMP,
	RECORDER_REGIONS,
	RECORDER_COUNT,
};

/* One of the application's threads. The memory is reused, but never freed. */
struct thread {
	pid_t tid;
	_Atomic(enum thread_role) role;
	/* Each recorder's own data. It stays in place when the struct passes to a new thread. */
	void *_Atomic records[RECORDER_COUNT];
};

/*
 * Keeps records beside the runtime's, and adds them to the totals. The calls come from the
 * runtime's own threads, one at a time, while the application runs on. Any may be NULL.
 */
struct recorder {
	/* The window opens, or opens anew at MPI_Init or in a forked child: forget all so far. */
	void (*begin)(void);
	/* The window has closed: hold on to what the describing calls would give now. */
	void (*end)(void);
	/* Sets this recorder's times in the thread's record. */
	void (*describe_thread)(const struct thread *thread, struct dump_thread *record);
	/* The thread is gone: keep its share of the process's totals, and zero its own times. */
	void (*retire_thread)(struct thread *thread);
	void (*describe)(struct totals *totals);
	/* In the child, before fork() returns: only this thread is left. Reset locks here. */
	void (*forked)(void);
};

/* Call it before the trigger that starts the recording, or at least before the first record. */
void runtime_add_recorder(enum recorder_slot slot, const struct recorder *recorder);

/* True within the window. */
extern atomic_bool runtime_recording;

/* The calling thread, adopted if it is new to us. NULL for ours and the MPI library's threads. */
struct thread *runtime_this_thread(void);

/*
 * An OpenMP team or a marked region is about to start. The first call opens the window, and takes
 * milliseconds. Returns whether the process is being recorded.
 */
bool runtime_trigger(void);

/* False if the settings rule this process out. It starts nothing. */
bool runtime_may_record(void);

/* Whether the process is recorded, and by its places in the code too. */
bool runtime_records_functions(void);

/* Around the real MPI_Init. Threads that start in between are the MPI library's. */
void runtime_mpi_init_entered(void);

/* Before that, if the process has used another MPI so far: the record ends, and a new one follows.
 */
void runtime_mpi_replaced(void);

struct mpi_world {
	int32_t rank; /* -1 if it cannot be asked for; the launcher's word is then taken */
	uint32_t size;
	const char *library; /* is copied */
	bool bytes_known;
};

/* Opens the window. With NULL, MPI_Init failed. */
void runtime_mpi_init_returned(const struct mpi_world *world);

/*
 * Around the real MPI_Finalize, which may hang. The first has the window closed and written out,
 * but does not wait for that: some MPIs hang more often if their ranks enter it apart.
 */
void runtime_mpi_finalize_entered(void);
void runtime_mpi_finalize_returned(void);
void runtime_mpi_abort_entered(void);

/* Running totals, which only mean something as the difference of two readings. */
struct counter_reading {
	uint64_t values[PLAN_THREAD_EVENTS_MAX];
	struct dump_schedule schedules[PLAN_GROUPS_MAX];
	size_t value_count;
	size_t schedule_count;

	/* Two readings have comparable socket traffic if this is equal and not 0. */
	uint64_t read_period_stamp;
	struct socket_reading sockets;
};

enum reading_scope {
	READ_THIS_THREAD = 1,
	READ_ALL_THREADS = 2, /* their sum, with those that have ended */
	READ_SOCKETS = 4,     /* those that this process reads */
};

/*
 * Has the sampler read the counters now, which takes 10 to 20 microseconds and the reads. False,
 * at once, if there is nothing to read or the window is closed.
 */
bool runtime_read_counters(unsigned int scope, struct counter_reading *reading);
