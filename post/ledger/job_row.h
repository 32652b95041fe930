/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/ledger/database.h"
#include "post/model/report.h"

/* A job's allocations, summed. All is NAN or NULL until Slurm's records have been joined. */
struct granted {
	const char *slurm_state; /* this, the exit and the sizes: of the last run */
	const char *node_list;
	double exit_code, exit_signal;
	double submit_time;
	double release_time; /* NAN while it runs */
	double allocated_seconds, allocated_core_seconds;
	double allocated_cpus, allocated_nodes, allocated_gpus, allocated_memory_bytes;
	double time_limit_seconds;
	double components;
	double slurm_cpu_seconds, slurm_memory_bytes;
};

/* What waste.h makes of a job. What cannot be told is NAN. */
struct waste {
	double wasted_core_seconds;
	double idle_core_seconds;
	double waiting_core_seconds;
	double memory_bound_core_seconds;
	double unused_memory_byte_seconds;
	const char *spared; /* why it is not judged; NULL if it is */
};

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

	/* Steps have none of the rest. */
	double unseen; /* 1 if the job left no dumps, and only Slurm tells of it; else NAN */
	double peak_memory_bytes;
	double host_cpus, host_cores;			      /* all that its nodes have */
	const char *finding, *finding_place, *finding_advice; /* the leading one */
	double finding_gain;
	struct granted granted;
	struct waste waste;
};

static inline bool job_row_is_seen(const struct job_row *row)
{
	return !(row->unseen > 0);
}

static inline bool job_row_is_joined(const struct job_row *row)
{
	return row->granted.slurm_state;
}

/* A sum is NAN until it has a part. */
static inline void add_known(double *sum, double amount)
{
	if (!isnan(amount))
		*sum = isnan(*sum) ? amount : *sum + amount;
}

/* A row of which nothing is known. */
struct job_row job_row_blank(void);

/* As Slurm shows it: an array's task by the array's number. */
const char *job_row_display_id(const struct job_row *row, struct arena *arena);

/* Whether there is enough to say that memory limits the job, or that it does not. */
bool job_row_judges_memory(const char *verdict, double dram_bytes, double bandwidth_roof);

/* The rows point into the model and to the user's name, and copy neither. */
struct job_row job_row_of_job(const struct report *report, const char *user, struct arena *arena);
struct job_row job_row_of_step(const struct job_row *job, const struct model_step *step);

/* The columns that follow the key. Jobs have those of steps, and then their own. */
enum column_set {
	COLUMNS_OF_STEPS,
	COLUMNS_OF_JOBS_ALONE,
	COLUMNS_OF_JOBS,
};

/* For SQL: each column's name after the prefix, and perhaps its type; and "?, ?, ...". */
const char *job_row_list_columns(enum column_set set, const char *prefix, bool with_types,
				 const char *separator, struct arena *arena);
const char *job_row_list_parameters(enum column_set set, struct arena *arena);

/* Binds the parameters from the second on, and returns the number of the next. */
int job_row_bind(const struct job_row *row, enum column_set set, sqlite3_stmt *statement);

/* Reads the current row of a "SELECT *". */
struct job_row job_row_read(sqlite3_stmt *statement, enum column_set set, struct arena *arena);

/* Runs a "SELECT * ... WHERE key = ?". The row is blank if there is none. */
struct job_row job_row_fetch(struct ledger *ledger, sqlite3_stmt *statement, int64_t key,
			     enum column_set set, struct arena *arena);

/* An amount of the row, divided by a time. */
struct figure job_row_rate(const struct figure *amount, double seconds);

/* These parse the text of a column, which may be NULL. */
enum quality job_row_parse_quality(const char *name);
enum bound job_row_parse_bound(const char *name);

/* The ledger keeps a figure's reason, but not the advice that came with it. */
#define JOB_ROW_FIX \
	"See 'dramtally report' on the job's dumps, or 'dramtally check' on a compute node."
