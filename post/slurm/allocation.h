/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/*
 * One record of sacct: what Slurm gave one run of a job, or of one part of a heterogeneous job. A
 * text that is not known is NULL, and a number NAN. Instants are seconds since the epoch.
 */
struct allocation {
	const char *cluster;
	const char *job; /* the number that its tasks are told: that of the first part */
	const char *array_job, *array_task;
	const char *user, *account, *partition;
	const char *state; /* such as "CANCELLED", without "by 0" */
	const char *node_list;
	double uid;
	double component; /* 0 unless the job is heterogeneous */
	double exit_code, exit_signal;
	double submit_time, start_time;
	double end_time; /* NAN while it runs */
	double seconds;	 /* without the next */
	double suspended_seconds;
	double time_limit_seconds;
	double cpus, nodes, gpus, memory_bytes;
	double cpu_seconds;
	double used_memory_bytes; /* the most that its steps held together */
};
