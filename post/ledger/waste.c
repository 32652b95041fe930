/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/ledger/waste.h"

#include "preload/common/base/text.h"
#include "preload/common/settings/words.h"

/* Raise it with any change below, and the next ingest judges all jobs anew. */
#define RULES_VERSION 1
/* Where nothing tells, a job gets the benefit of the doubt. */
#define USUAL_THREADS_PER_CORE 2
/* A job with this share of its nodes' CPUs keeps nobody from their memory. */
#define NEARLY_ALL 0.9

int64_t waste_rules_fingerprint(const struct settings *settings)
{
	const uint64_t rules[] = { RULES_VERSION, settings->spare_below_ns,
				   settings->default_memory_bytes, settings->threads_per_core };

	return (int64_t)(hash_bytes(HASH_START, rules, sizeof(rules)) >> 1 | 1);
}

double waste_threads_per_core(const struct job_row *job, const struct settings *settings)
{
	if (settings->threads_per_core)
		return (double)settings->threads_per_core;
	return job->host_cores > 0 ? fmax(job->host_cpus / job->host_cores, 1)
				   : USUAL_THREADS_PER_CORE;
}

static const char *reason_to_spare(const struct job_row *job, const struct settings *settings)
{
	const struct granted *granted = &job->granted;
	double seconds = job_row_is_joined(job) ? granted->allocated_seconds : job->elapsed_seconds;

	if (job_row_is_joined(job) && isnan(granted->release_time))
		return "running";
	if (granted->allocated_gpus > 0)
		return "gpu";
	return seconds < (double)settings->spare_below_ns / 1e9 ? "short" : NULL;
}

/* Slurm can miss the child processes of a step that it had to kill. */
static bool slurm_saw_all_cpu_time(const struct job_row *job)
{
	return job->granted.slurm_cpu_seconds > 0 && !(job->restarts > 0) &&
	       word_is_among(job->granted.slurm_state, "COMPLETED FAILED OUT_OF_MEMORY");
}

double waste_held_core_seconds(const struct job_row *job)
{
	double unrecorded =
		job->granted.slurm_cpu_seconds - fmax(figure_value(&job->cpu_seconds), 0);

	return fmax(job->core_seconds, 0) + fmax(unrecorded, 0);
}

/* The part of the allocation of which we know what ran in it; NAN if there is none. */
static double observed_core_seconds(const struct job_row *job)
{
	const struct granted *granted = &job->granted;

	if (!job_row_is_joined(job) || slurm_saw_all_cpu_time(job))
		return granted->allocated_core_seconds;
	if (!job_row_is_seen(job) || !(granted->allocated_seconds > 0))
		return NAN;
	return granted->allocated_core_seconds *
	       fmin(job->elapsed_seconds / granted->allocated_seconds, 1);
}

static void judge_cores(struct waste *waste, const struct job_row *job,
			const struct settings *settings)
{
	double observed = observed_core_seconds(job), held = waste_held_core_seconds(job);
	double recorded = job->core_seconds, efficiency = figure_value(&job->parallel_efficiency);

	if (!isnan(observed)) {
		double used = fmin(held * waste_threads_per_core(job, settings), observed);
		/* Nobody else could have used the CPUs whose memory the job needed. */
		double for_memory = waste_used_memory_bytes(job) /
				    (double)settings->default_memory_bytes *
				    job->granted.allocated_seconds;

		waste->idle_core_seconds = fmax(observed - fmax(used, for_memory), 0);
		/* From here on, it is in Slurm's CPUs too. */
		recorded *= held > 0 ? used / held : 0;
	}
	waste->waiting_core_seconds = recorded * (1 - efficiency);
	if (job_row_judges_memory(job->verdict, figure_value(&job->dram_bytes),
				  job->bandwidth_roof))
		waste->memory_bound_core_seconds =
			text_equal(job->verdict, verdict_name(VERDICT_MEMORY))
				? recorded - fmax(waste->waiting_core_seconds, 0)
				: 0;
}

double waste_used_memory_bytes(const struct job_row *job)
{
	/* Our own peak leaves out the programs that we did not record. */
	if (isnan(job->granted.slurm_memory_bytes) &&
	    !(job->elapsed_seconds >= NEARLY_ALL * job->granted.allocated_seconds))
		return NAN;
	return fmax(job->granted.slurm_memory_bytes, job->peak_memory_bytes);
}

static double unused_memory_bytes(const struct job_row *job, const struct settings *settings)
{
	const struct granted *granted = &job->granted;
	double used = waste_used_memory_bytes(job);
	double fair = fmax(used * MEMORY_HEADROOM,
			   granted->allocated_cpus * (double)settings->default_memory_bytes);
	bool has_whole_nodes = job->nodes == granted->allocated_nodes &&
			       granted->allocated_cpus >= NEARLY_ALL * job->host_cpus;

	if (isnan(used + granted->allocated_memory_bytes))
		return NAN;
	if (has_whole_nodes || text_equal(granted->slurm_state, "OUT_OF_MEMORY"))
		return 0;
	return fmax(granted->allocated_memory_bytes - fair, 0);
}

struct waste waste_of(const struct job_row *job, const struct settings *settings)
{
	struct waste waste = { NAN, NAN, NAN, NAN, NAN, reason_to_spare(job, settings) };

	if (waste.spared)
		return waste;
	judge_cores(&waste, job, settings);
	waste.unused_memory_byte_seconds =
		unused_memory_bytes(job, settings) * job->granted.allocated_seconds;
	/* Memory counts as the cores that could have run in it. To be bound by memory is no fault.
	 */
	add_known(&waste.wasted_core_seconds, waste.idle_core_seconds);
	add_known(&waste.wasted_core_seconds, waste.waiting_core_seconds);
	add_known(&waste.wasted_core_seconds,
		  waste.unused_memory_byte_seconds / (double)settings->default_memory_bytes);
	return waste;
}
