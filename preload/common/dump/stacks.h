/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/dump/profile.h"

/* The sampled call stacks, as a tree, and some samples' registers. post/ makes sense of them. */

#define DUMP_STACK_NODES_MAX 65536
#define DUMP_SNAPSHOTS_MAX 4096
/* x86-64's general registers. Other processors have no snapshots. */
#define SNAPSHOT_REGISTERS 16

/* What a thread was doing. The order is that of the fields below. */
enum time_kind {
	TIME_USER,
	TIME_SYSTEM_CALL,
	TIME_PAGE_FAULT,
	TIME_KERNEL, /* one of those two, where the kernel withholds its samples */
	TIME_ASLEEP,
	TIME_QUEUED, /* ready to run, and waiting for a CPU */
	TIME_KIND_COUNT,
};

/*
 * A stack is a node and its callers. A caller's address is the last byte of its call. The times are
 * those of the stacks that end here, and of rare ones that went on from here and were pruned.
 */
struct dump_stack_node {
	uint32_t caller; /* 1 + the index of an earlier node; 0 if none is known */
	struct dump_code_address code;
	bool on_main_thread;
	uint64_t samples;
	union {
		struct {
			uint64_t user_us, system_call_us, page_fault_us, kernel_us;
			uint64_t asleep_us, queued_us;
		};
		uint64_t us[TIME_KIND_COUNT];
	};
};

/* The registers of one sample, from which the addresses that its loop was using can be told. */
struct dump_snapshot {
	struct dump_code_address code;
	uint32_t tid;
	uint64_t *registers; /* by their numbers in the encoding */
	size_t register_count;
};

/* What else is known of a sampled process's window. */
struct dump_usage {
	uint64_t page_faults;
	uint64_t io_calls; /* the main thread's reads and writes */
	uint64_t io_bytes;
	bool met_denormals; /* on the thread that closed the window */
};

extern const struct wire_layout dump_stack_node_layout;
extern const struct wire_layout dump_snapshot_layout;
extern const struct wire_layout dump_usage_layout;
