/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/counters/uncore.h"
#include "preload/lib/os/procfs.h"
#include "preload/lib/runtime/writer_thread.h"

/* Reading one domain, for as long as the election says that this process should. */
struct domain_reader {
	const struct plan *plan;
	uint32_t index;
	uint64_t process_key;
	struct writer_thread *writer_thread;
	struct arena *arena;

	struct uncore uncore;
	struct cpulist socket_cpus;
	bool in_read_period;
	struct read_period *read_periods; /* the newest first */
	size_t read_period_count;

	/* Where the newest read period stood at its last read and at its last frame of traffic. */
	struct mark {
		uint64_t at_ns;
		struct traffic traffic;
		uint64_t busy_ns;
	} last_read, last_frame;
	struct busy_time busy_at_begin;
	uint64_t peak_bytes_per_second;
	unsigned int reads_in_frame;
};

struct read_period {
	struct dump_read_period record;
	struct read_period *older;
};

/* Opens the counters ahead of a read period; read_period_begin() does so too if need be. */
void reader_open(struct domain_reader *reader);
void reader_close(struct domain_reader *reader);

void read_period_begin(struct domain_reader *reader);
void read_period_end(struct domain_reader *reader);
void read_period_forget_all(struct domain_reader *reader);

/* Reads the counters, and returns the read period's traffic so far. */
struct traffic read_period_read(struct domain_reader *reader);
/* The read of every second, which also looks for the peak. */
void read_period_tick(struct domain_reader *reader);
/* Makes a frame of the traffic up to the last tick. */
void read_period_end_interval(struct domain_reader *reader);
