/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/translator/run/translator.h"

/*
 * The traffic of L1, L2 and L3, for each block of code. All of it needs counts_lock.
 *
 * L1's is known from how often the block ran. L3's is what misses a model of the thread's L2, which
 * is fed the same sample of lines as the last level's. That sample has hardly a line in a cache as
 * small as L1. So L2's traffic comes from windows: for a few thousand accesses the probes record
 * everything, first to warm a whole model of L1, and then to find each block's misses for a run.
 */

/* Takes the sizes of L1 and L2 from the C library, so it is for a constructor. */
void levels_find_sizes(void);

void levels_prepare(struct translated_thread *thread);
void levels_forget(void);

/* Either may be called while the thread runs. A window also closes by itself, once it is full. */
void levels_open_window(struct translated_thread *thread);
void levels_close_window(struct translated_thread *thread);

/* For each record while a window is open. "runs" is how many runs of its block it stands for. */
void levels_add_access(struct translated_thread *thread, const struct probe *probe,
		       uint64_t address, uint64_t size, uint64_t runs);

/* What was traced of a block: its runs, and what they moved between L2 and L3. */
void levels_add_runs(uint32_t counter, double runs);
void levels_add_l3_bytes(uint32_t counter, uint64_t bytes);

/* Works out the ratios of the whole program, which stand in for blocks that were not seen. */
void levels_update(void);

/* The traffic of so many runs of a block, whose number is in doubt by runs_error. */
void levels_describe(uint32_t counter, double runs, double runs_error,
		     struct translator_profile_entry *entry);
