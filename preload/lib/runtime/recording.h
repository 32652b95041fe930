/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/timeline.h"
#include "preload/lib/node/election.h"
#include "preload/lib/node/planning.h"
#include "preload/lib/runtime/inputs.h"
#include "preload/lib/runtime/writer_thread.h"
#include "preload/lib/threads/thread_list.h"

/* Below this much CPU time a program is a utility, and not worth a record. */
#define REAL_WORK_NS (50 * NS_PER_MS)

/* When a recording that nothing has triggered opens its window by itself. Zeroed: never. */
struct self_start {
	bool on_real_work;
	uint64_t at_ns;
};

/*
 * One record of this process. All but the first block belongs to the sampler.
 *
 * Its window is ahead, then open, then past. While it is ahead, the sampler gets the plan and opens
 * the counters, but nothing is written. While it is open, the totals are handed to the writer
 * thread at the end of each interval. Once it is past they no longer change, except for the sockets
 * that we read on for others. The only way back is from open to ahead, when MPI_Init is entered.
 *
 * A process under "dramtally run" that may be a mere utility is on trial: it is measured, but is
 * written only once it has done real work. lifecycle.c tells of fork, exec and unshare.
 */
struct recording {
	const struct origin *origin;
	pid_t pid;
	struct mailbox mailbox;
	struct own_thread sampler;
	struct writer_thread writer;
	atomic_bool is_kept; /* false while it is on trial */
	atomic_bool has_counters;
	atomic_bool speaks_for_node;
	atomic_bool met_denormals;
	const char *_Atomic warning;
	atomic_uint unswept_endings;
	_Atomic uint64_t mpi_finalize_entered_ns;
	struct request mpi_finalize_request;

	struct arena arena;
	struct dump_process process;
	struct inputs inputs;
	struct self_start self_start;
	bool has_own_table;
	bool prepares_early;
	bool is_prepared;
	bool is_stopping;
	enum window_state window;
	struct watch watch;
	struct planning planning;
	struct election election;
	struct thread_list thread_list;

	struct arena scratch;
	struct dump_sample sampled; /* the running totals at the end of the last interval */
	uint64_t interval_began_wall_ns;
	uint64_t published_stamp;
};

/* These run on the sampler, and move the window. */

/* Gets the plan and opens the counters, ahead of the window. */
void recording_prepare(struct recording *recording);
void recording_open_window(struct recording *recording);
/* What came before MPI_Init does not count after all. */
void recording_take_back_window(struct recording *recording);
/* An abort stands, whatever comes after it. */
void recording_note_ending(struct recording *recording, enum ending ending);
void recording_close_window(struct recording *recording, enum ending ending, uint64_t end_ns);
/* Reads all counters. At the end of an interval it also adds to the timeline, and publishes. */
void recording_tick(struct recording *recording, bool ends_interval);
/* Hands the totals to the writer thread, if the record is being kept. */
void recording_publish(struct recording *recording);
