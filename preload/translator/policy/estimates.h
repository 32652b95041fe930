/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/translator/run/translator.h"

/*
 * From bursts to totals, and to how far those can be trusted. All of it needs counts_lock.
 *
 * FLOPs. A counting burst stands for the native time since the one before: its counts are scaled by
 * that time over its own. Translated code is slower, so the cycles that we added are first taken
 * off the burst's time. What ran in tracing bursts is counted exactly.
 *
 * Bytes. The same scaling gives the work, in instructions, that each region of code has done.
 * Tracing bursts give each region's bytes for an instruction (ratios.h). A phase that few tracing
 * bursts have met thus still gets its right weight.
 *
 * The error has three parts, which add as squares: the scatter between counting bursts; that
 * between tracing bursts; and a share of the correction for our own cycles, with a floor.
 */

/* A sum of samples, with its variance taken from the differences between successive rates. */
struct sampled_sum {
	double variance;
	double last_rate;
};

/*
 * A tick comes late to a thread that is in a long system call, or that yields its CPU while it
 * waits. Such intervals are unlike the others, so they are a stratum of their own: only a burst
 * that was long itself stands for them.
 */
enum stratum {
	STRATUM_USUAL,
	STRATUM_LONG,
	STRATUM_COUNT
};

static inline enum stratum stratum_of(uint64_t interval_ns)
{
	return interval_ns > 14 * NS_PER_MS ? STRATUM_LONG : STRATUM_USUAL;
}

struct estimate {
	uint64_t native_ns[STRATUM_COUNT]; /* since the last counting burst of each */
	uint64_t accounted_ns;
	uint64_t untranslated_ns;
	uint32_t bursts;

	double flops[COUNTER_READ_BYTES];
	double last_rates[COUNTER_READ_BYTES]; /* for the time after the last burst */
	struct sampled_sum flop_samples;
	struct sampled_sum byte_samples;
	double timeline_bytes;
	/* How far the correction for our own cycles may have put the FLOPs and the work out. */
	double doubtful_flops;
	double doubtful_work;
	double work;
	double counting_ns;
	double added_ns;
	struct traffic cold; /* what it has moved while the cache model was filling */
	struct translator_counts reported;

	float last_counter_rates[COUNTERS_MAX];
	double region_work[REGIONS_MAX];
};

/* The CPU time of one burst. */
struct burst_time {
	uint64_t inside_ns;  /* in translated code */
	uint64_t outside_ns; /* in code that cannot be translated */
};

/* Zeroes the process's estimates, and one thread's. */
void estimates_forget(void);
void estimate_forget(struct estimate *estimate);

/* These take the thread's counters, and leave them zeroed. */
void estimate_add_counting(struct estimate *estimate, uint64_t *counters, struct burst_time time);
/* Returns the work. */
double estimate_add_tracing(struct estimate *estimate, uint64_t *counters, struct burst_time time,
			    int batch);

/* What has changed since the last call. The thread has run for pending_ns since it was accounted.
 */
void estimate_read(struct estimate *estimate, uint64_t pending_ns,
		   struct translator_counts *counts);

void estimates_take_profile(void (*add)(const struct translator_profile_entry *entry));
