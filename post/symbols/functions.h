/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/symbols/stack_sums.h"
#include "post/symbols/symbols.h"
#include "preload/common/dump/profile_table.h"

/* Sums the profile entries of many processes into one row for each function. */

struct function_row {
	const char *name; /* for a kind other than PROFILE_ENTRY_CODE, such as "[waiting in MPI]" */
	const char *object; /* empty for those */
	enum profile_entry_kind kind;
	uint64_t time_ns; /* summed over threads, on a CPU or not; from native runs */
	uint64_t cpu_ns;  /* the part of that on a CPU */
	uint64_t flops;	  /* these three from simulated runs or estimates */
	uint64_t read_bytes;
	uint64_t write_bytes;
	uint64_t flops_error; /* these three from estimates */
	uint64_t read_error;
	uint64_t write_error;
};

/* A zeroed struct is empty. It grows with the distinct addresses, and not with the processes. */
struct profile_sums {
	struct profile_table table;
	struct stack_sums stacks;
	struct arena arena;
	struct dump_object *objects;
	size_t object_count;
};

/*
 * These copy what they need and open no file, so each thread of a merge can fill sums of its own. A
 * native run and its simulated run go into the same sums, which pairs their functions.
 */
void profile_sums_add(struct profile_sums *sums, const struct dump_process *process);
void profile_sums_join(struct profile_sums *sums, const struct profile_sums *other);
void profile_sums_free(struct profile_sums *sums);

/* The rows by falling time, then bytes, then FLOPs. Returns how many there are. */
size_t profile_sums_to_functions(const struct profile_sums *sums, struct symbols *symbols,
				 struct arena *arena, struct function_row **rows);
