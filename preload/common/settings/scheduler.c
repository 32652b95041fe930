/* SPDX-License-Identifier: BSD-3-Clause */
/* What each scheduler tells its jobs. */
#include "preload/common/settings/scheduler.h"

#include "preload/common/base/text.h"
#include "preload/common/settings/variables.h"
#include "preload/common/settings/words.h"

#define FLUX_ID_PREFIX "\xc6\x92" /* an f with a hook; Flux takes a plain f as well */

static void describe_slurm(struct dump_job *job, struct arena *arena)
{
	job->restarts = MAX(variable_number("SLURM_RESTART_COUNT"), 0);
	job->cluster = variable_text("SLURM_CLUSTER_NAME");
	job->array_job = variable_text("SLURM_ARRAY_JOB_ID");
	job->array_task = variable_text("SLURM_ARRAY_TASK_ID");
	job->user = variable_text("SLURM_JOB_USER");
	job->account = variable_text("SLURM_JOB_ACCOUNT");
	job->partition = variable_text("SLURM_JOB_PARTITION");
	job->name = variable_text("SLURM_JOB_NAME");
}

static void name_array_task(struct dump_job *job, const char *array, const char *task,
			    struct arena *arena)
{
	job->array_job = arena_strndup(arena, array, strspn(array, DIGITS));
	job->array_task = arena_strndup(arena, task, strspn(task, DIGITS));
	if (job->array_job && job->array_task)
		job->id = arena_printf(arena, "%s_%s", job->array_job, job->array_task);
}

/* The id is "123.server", or "123[4].server" in an array. */
static void describe_pbs(struct dump_job *job, struct arena *arena)
{
	const char *id = job->id, *server = strchr(id, '.'), *task = strchr(id, '[');

	job->id = arena_strndup(arena, id, strcspn(id, "."));
	if (task)
		name_array_task(job, id, task + 1, arena);
	job->cluster = server ? server + 1 : "";
	job->account = variable_text("PBS_ACCOUNT");
	job->partition = variable_text("PBS_QUEUE");
	job->name = variable_text("PBS_JOBNAME");
}

static void describe_lsf(struct dump_job *job, struct arena *arena)
{
	if (variable_number("LSB_JOBINDEX") > 0)
		name_array_task(job, job->id, variable_text("LSB_JOBINDEX"), arena);
	job->account = variable_text("LSB_PROJECT_NAME");
	job->partition = variable_text("LSB_QUEUE");
	job->name = variable_text("LSB_JOBNAME");
}

/* A batch job is a Flux instance with jobs of its own; the path starts with the outermost. */
static void describe_flux(struct dump_job *job, struct arena *arena)
{
	const char *path = variable_text("FLUX_JOB_ID_PATH");
	const char *id = path[0] == '/' && path[1] ? path + 1 : job->id;
	bool has_prefix = text_starts_with(id, FLUX_ID_PREFIX);

	id += has_prefix ? strlen(FLUX_ID_PREFIX) : 0;
	job->id = arena_printf(arena, "%s%.*s", has_prefix ? "f" : "", (int)strcspn(id, "/"), id);
}

bool scheduler_describe_job(struct dump_job *job, struct arena *arena)
{
	/* Flux is last, since it often runs inside another scheduler's job. */
	static const struct {
		const char *name;
		const char *id;
		void (*describe)(struct dump_job *job, struct arena *arena);
	} schedulers[] = {
		{ "slurm", "SLURM_JOB_ID", describe_slurm },
		{ "pbs", "PBS_JOBID", describe_pbs },
		{ "lsf", "LSB_JOBID", describe_lsf },
		{ "flux", "FLUX_JOB_ID", describe_flux },
	};

	FOR_EACH(scheduler, schedulers, ARRAY_SIZE(schedulers)) {
		if (!variable_text(scheduler->id)[0])
			continue;
		job->scheduler = scheduler->name;
		job->id = variable_text(scheduler->id);
		scheduler->describe(job, arena);
		return true;
	}
	return false;
}
