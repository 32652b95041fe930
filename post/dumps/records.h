/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/dumps/reader.h"
#include "post/util/map.h"
#include "post/util/spans.h"
#include "preload/common/dump/timeline.h"

/*
 * The frames of one host's dumps, gathered into one record for each process. The result does not
 * depend on the order of files or frames, or on how often a frame comes.
 */

#define RECORDS_PROCESSES_MAX (1 << 20)
#define RECORDS_RANKS_MAX (1 << 24)

struct record {
	struct dump_process
		process;	 /* its latest totals, with the read periods by domain and time */
	const struct plan *plan; /* NULL if it had none, or if that frame is lost */
	struct span window;	 /* on the host's time */
	struct spans running, pauses; /* these divide the window */
	struct dump_sample *samples;  /* in order of time */
	size_t sample_count;
	struct dump_traffic *traffic; /* by domain and time */
	size_t traffic_count;
	struct dump_read_period *past_periods; /* until they join the process's own */
	size_t past_period_count;

	bool decoded;
	struct frame newest; /* of the file being read, if it is newer than the process above */
	uint64_t newest_sequence;
};

/* Zero it, and set the two arenas. */
struct records {
	struct arena *scratch;
	struct arena *plan_arena; /* the plans outlive the records */
	bool skips_stacks;
	struct map by_key;
	struct map plans;

	/* From records_finish(): */
	struct record **items; /* by restarts, step and beginning */
	size_t count;
	double epoch; /* when the host's time is 0, by its own wall clock */
};

struct damage {
	size_t places;
	size_t bytes;
};

/* Adds the file that the reader holds. 0, or -errno for one that is refused. */
int records_add(struct records *records, const struct reader *reader, const char *path,
		struct damage *damage, struct failure *failure);

/* Keeps the processes that the filter wants, and puts them all on one time, which starts at 0. */
void records_finish(struct records *records, bool (*wanted)(const struct dump_process *, void *),
		    void *context);

/* An instant of the process's CLOCK_MONOTONIC, on the host's time. */
static inline double record_time(const struct record *record, uint64_t ns)
{
	return record->window.begin + (double)(int64_t)(ns - record->process.begin_ns) / 1e9;
}

struct span record_sample_span(const struct record *record, const struct dump_sample *sample);
struct span record_traffic_span(const struct record *record, const struct dump_traffic *traffic);

bool record_same_step(const struct record *a, const struct record *b);
