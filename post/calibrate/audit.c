/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/calibrate/audit.h"

#include <math.h>

#include "post/calibrate/counting.h"
#include "post/calibrate/team.h"
#include "preload/common/support/alloc.h"

/* Long enough for multiplexed events to be scheduled many times. */
#define BYTES_SECONDS 1.0
#define FLOPS_SECONDS 0.4

/*
 * The errors allowed. Multiplexing makes FLOPs inexact. Page tables, coherence directories and data
 * that stays in the cache make bytes more so.
 */
#define FLOPS_TOLERANCE 0.05
#define BYTES_TOLERANCE 0.15
#define ESTIMATE_TOLERANCE 0.25
/* A count that is only a bound may be off by this factor in its own direction. */
#define BOUND_FACTOR 20

struct auditor {
	const struct measure_setup *setup;
	struct audit *audit;
	struct arena *arena;
	bool counts_others;
};

const char *audit_result_name(enum audit_result result)
{
	static const char *const names[] = { "passed", "failed", "unclear" };

	return names[result];
}

enum audit_result audit_judge(const struct audit_row *row, const struct plan_capability *capability,
			      bool counts_others)
{
	double ratio = row->counted / row->expected;
	double tolerance = capability->quality == QUALITY_ESTIMATED ? ESTIMATE_TOLERANCE
			   : row->subject == SUBJECT_BYTES	    ? BYTES_TOLERANCE
								    : FLOPS_TOLERANCE;

	if (isnan(ratio))
		return AUDIT_UNCLEAR;
	if (ratio < (capability->bound == BOUND_LOWER ? 1.0 / BOUND_FACTOR : 1 - tolerance))
		return AUDIT_FAILED;
	if (ratio <= (capability->bound == BOUND_UPPER ? BOUND_FACTOR : 1 + tolerance))
		return AUDIT_PASSED;
	return counts_others ? AUDIT_UNCLEAR : AUDIT_FAILED;
}

static void add_row(const struct auditor *auditor, struct audit_row row, const struct role_sum *sum)
{
	struct audit *audit = auditor->audit;

	if (!sum->planned)
		return;
	row.counted = sum->failed ? NAN : sum->amount;
	row.result = audit_judge(&row, &auditor->setup->plan->capabilities[row.subject],
				 auditor->counts_others);
	audit->failed |= row.result == AUDIT_FAILED;
	*APPEND(auditor->arena, audit->rows, audit->row_count) = row;
}

/* The axpy reads two lines for each that it writes. */
static int audit_bytes(struct auditor auditor, bool busy)
{
	const struct measure_setup *setup = auditor.setup;
	struct task task = { .stream = setup->kernels->streams[STREAM_AXPY],
			     .seconds = BYTES_SECONDS };
	bool of_sockets = plan_reads_controllers(setup->plan);
	AUTO_TEAM struct team team = {};
	struct outcome outcome = {};
	struct role_sums sums;
	struct counting counting;
	double bytes;
	int err = team_form(&team, setup->cores.cpus, of_sockets ? setup->cores.count : 1,
			    setup->memory_bytes);

	if (err < 0)
		return err;
	counting = of_sockets ? counting_start_sockets(setup->plan, auditor.arena)
			      : counting_start_this_thread(setup->plan, auditor.arena);
	err = team_run(&team, &task, &outcome);
	sums = counting_finish(&counting);
	bytes = (double)outcome.work;

	auditor.counts_others = busy && of_sockets;
	add_row(&auditor,
		(struct audit_row){ "dram_read_bytes", "Bytes read", SUBJECT_BYTES,
				    .expected = bytes * 2 / 3 },
		&sums.of[ROLE_READ_BYTES]);
	add_row(&auditor,
		(struct audit_row){ "dram_write_bytes", "Bytes written", SUBJECT_BYTES,
				    .expected = bytes / 3 },
		&sums.of[ROLE_WRITE_BYTES]);
	add_row(&auditor,
		(struct audit_row){ "dram_bytes", "Bytes", SUBJECT_BYTES, .expected = bytes },
		&sums.of[ROLE_BYTES]);
	return err;
}

static int audit_flops(const struct auditor *auditor)
{
	static const struct audit_row rows[PEAK_COUNT] = {
		[PEAK_DOUBLE_VECTOR] = { "double_vector_flops", "FLOPs, double vector",
					 SUBJECT_FLOPS },
		[PEAK_DOUBLE_SCALAR] = { "double_scalar_flops", "FLOPs, double scalar",
					 SUBJECT_FLOPS },
		[PEAK_SINGLE_VECTOR] = { "single_vector_flops", "FLOPs, single vector",
					 SUBJECT_FLOPS },
		[PEAK_SINGLE_SCALAR] = { "single_scalar_flops", "FLOPs, single scalar",
					 SUBJECT_FLOPS },
	};
	const struct measure_setup *setup = auditor->setup;
	AUTO_TEAM struct team team = {};
	int err = team_form(&team, setup->cores.cpus, 1, 0);

	for (int i = 0; i < PEAK_COUNT && err == 0; i++) {
		struct task task = { .peak = setup->kernels->peaks[i], .seconds = FLOPS_SECONDS };
		struct counting counting = counting_start_this_thread(setup->plan, auditor->arena);
		struct audit_row row = rows[i];
		struct outcome outcome = {};
		struct role_sums sums;

		err = team_run(&team, &task, &outcome);
		sums = counting_finish(&counting);
		row.expected = (double)outcome.work;
		add_row(auditor, row, &sums.of[ROLE_FLOPS]);
	}
	return err;
}

int audit_counters(const struct measure_setup *setup, bool busy, struct audit *audit,
		   struct arena *arena)
{
	const struct plan_capability *capabilities = setup->plan->capabilities;
	struct auditor auditor = { setup, audit, arena };
	int err = 0;

	*audit = (struct audit){};
	if (capabilities[SUBJECT_BYTES].quality > QUALITY_SIMULATED)
		err = audit_bytes(auditor, busy);
	if (err == 0 && capabilities[SUBJECT_FLOPS].quality > QUALITY_SIMULATED)
		err = audit_flops(&auditor);
	return err;
}
