/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/clock.h"
#include "preload/lib/api/source.h"
#include "preload/lib/profile/unwind.h"

/* The process's profile, be it sampled or simulated: one entry for each function. */

/* How soon addresses must be looked up: an address means nothing once its library is unloaded. */
#define PROFILE_TICK_NS (40 * NS_PER_MS)

#define PROFILE_ENTRY_NOWHERE(profile_entry_kind) \
	((struct dump_profile_entry){ .code.object = -1, .kind = (profile_entry_kind) })

/*
 * Call it first, and again in a forked child, whose copy of the profile may have been caught in the
 * middle of a change. False, with a note in the totals, if the process cannot be looked into.
 */
bool profile_start(void);

/* What profile_start() returned. */
bool profile_is_possible(void);

/* The entry, with no amounts, that code at this address belongs to. */
struct dump_profile_entry profile_entry_at(uintptr_t address);

/*
 * The same for a thread's frame. What libc and its like do for MPI or OpenMP is waiting there.
 * Time in the kernel or asleep, and reading the clock, go to the function that asked for it.
 */
struct dump_profile_entry profile_entry_of_frame(struct stack_frame frame, bool in_kernel);

void profile_add(const struct dump_profile_entry *entry);
void profile_forget(void);
void profile_describe(struct totals *totals);
