/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/symbols/stack_sums.h"
#include "post/symbols/symbols.h"
#include "post/util/map.h"
#include "preload/common/dump/profile_table.h"

/* Sums the profile entries of many processes into one row for each function. */

struct function_row {
	const char *name; /* for a kind other than PROFILE_ENTRY_CODE, such as "[waiting in MPI]" */
	const char *object;	       /* empty for those */
	uint64_t time_ns;	       /* summed over threads, on a CPU or not; from native runs */
	struct dump_profile_entry sum; /* of all its entries */
};

/* A zeroed struct is empty. It grows with the distinct addresses, and not with the processes. */
struct profile_sums {
	struct profile_table table;
	struct stack_sums stacks;
	struct map call_sites; /* of struct dump_call_site */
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
