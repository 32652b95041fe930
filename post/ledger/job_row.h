/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <sqlite3.h>

#include "post/model/report.h"

/* What the ledger keeps of a job, or of one of its steps. A text that is not known is NULL. */
struct job_row {
	const char *id;
	const char *step; /* NULL for the whole job */
	const char *cluster;
	const char *scheduler;
	const char *array_job;
	const char *array_task;
	const char *user;
	const char *account;
	const char *partition;
	const char *program;
	const char *name;
	const char *processor;
	const char *state;
	const char *verdict;
	/* Every number may be NAN. */
	double uid;
	double restarts;
	double begin_time;
	double end_time;
	double elapsed_seconds;
	double core_seconds;
	double nodes;
	double ranks;
	double threads;
	double steps;
	double bandwidth_roof; /* this and the next: of one core, as its share of the job's */
	double compute_roof;
	struct figure dram_bytes;
	struct figure flops;
	struct figure arithmetic_intensity;
	/* Of these, only the value and the quality are kept. */
	struct figure dram_read_bytes;
	struct figure dram_write_bytes;
	struct figure peak_dram_bytes_per_second;
	struct figure cpu_seconds;
	struct figure energy_joules;
	struct figure parallel_efficiency;
};

/* The rows point into the model and to the user's name, and copy neither. */
struct job_row job_row_of_job(const struct report *report, const char *user);
struct job_row job_row_of_step(const struct job_row *job, const struct model_step *step);

/* For SQL: "id TEXT, ..." and "?, ...", with a part for each column that follows the key. */
const char *job_row_column_definitions(struct arena *arena);
const char *job_row_column_parameters(struct arena *arena);

/* Binds the parameters from the second on, and returns the number of the next. */
int job_row_bind(const struct job_row *row, sqlite3_stmt *statement);

/* Reads the current row of a "SELECT *". */
struct job_row job_row_read(sqlite3_stmt *statement, struct arena *arena);

/* An amount of the row, divided by a time. */
struct figure job_row_rate(const struct figure *amount, double seconds);

/* These parse the text of a column, which may be NULL. */
enum quality job_row_parse_quality(const char *name);
enum bound job_row_parse_bound(const char *name);

/* The ledger keeps a figure's reason, but not the advice that came with it. */
#define JOB_ROW_FIX \
	"See 'dramtally report' on the job's dumps, or 'dramtally check' on a compute node."
