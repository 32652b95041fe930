/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/translator/run/translator.h"

/*
 * The bytes that each region of code moves for an instruction, as tracing bursts have found. The
 * bursts are dealt into batches, and the error comes from leaving out one batch at a time: a
 * jackknife. All of it needs counts_lock.
 */

#define BATCHES 8
/* The first part of a burst, while the cache model is still out of date. It is the last resort. */
#define BATCH_WARMING BATCHES
#define BATCH_NONE (-1)

struct ratio {
	double read;
	double write;
};

static inline double ratio_total(struct ratio ratio)
{
	return ratio.read + ratio.write;
}

void ratios_forget(void);

/* All the work that a region is estimated to have done. */
void ratios_add_work(uint32_t region, double work);
/* All the time that the work has taken, with its batch if it was traced. */
void ratios_add_time(uint64_t ns, int batch);
void ratios_add_traced_work(uint32_t region, int batch, double work);
void ratios_add_traffic(uint32_t region, int batch, struct traffic traffic);

/* Works out what the functions below give. */
void ratios_update(void);
/* The same, but only if the work has grown by some percent since. */
void ratios_refresh(void);

bool ratios_are_known(void);
struct ratio ratio_of(uint32_t region);
/* Of a region's work. */
double ratio_of_all_to_traced(uint32_t region);
/* As shares: of one region's bytes, and of all bytes. */
double ratio_error_of(uint32_t region);
double ratios_error(void);
double ratios_all_work(void);

/* Until it has, the misses are first touches, which are not repeated between bursts. */
bool ratios_model_has_filled(void);
/* What such first touches can amount to at most. */
double ratios_unseen_bytes(void);
