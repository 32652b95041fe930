/* SPDX-License-Identifier: BSD-3-Clause */
/* Data that lies on another NUMA node than the threads that use it. */
#include <math.h>

#include "post/analysis/findings/rule.h"
#include "preload/common/base/text.h"

/* Shared tables and MPI's buffers make some reads remote in any job. */
#define REMOTE_SHARE_MIN 0.2
/* How much longer a remote line takes than a local one. It is usual for two sockets. */
#define REMOTE_PENALTY 0.6
/* Without a roof: about what a core of a full socket can move. */
#define BYTES_PER_CORE_SECOND 5e9

/* The part of the time that goes to memory, were all of it local. */
static double share_of_roof(const struct diagnosis *diagnosis)
{
	const struct model_job *job = &diagnosis->model->job;
	double roof = figure_value(&diagnosis->roofs->job.of[ROOF_BANDWIDTH]);

	if (isnan(roof))
		roof = BYTES_PER_CORE_SECOND * job->core_seconds / job->elapsed_seconds;
	return job_value(diagnosis, METRIC_DRAM_BYTES_PER_SECOND) / roof;
}

static double reads_of(const struct model_function *function)
{
	return function->waiting ? NAN
				 : figure_value(&function->metrics.of[METRIC_DRAM_READ_BYTES]);
}

/* Remote reads are not counted by function, so this is where most of all reads are. */
static struct place place_of_most_reads(const struct diagnosis *diagnosis)
{
	const struct model_function *most = NULL;

	FOR_EACH(function, diagnosis->model->functions, diagnosis->model->function_count)
		if (reads_of(function) > (most ? reads_of(most) : 0))
			most = function;
	if (!most)
		return NOWHERE;
	for (size_t i = 0; diagnosis->profile && i < diagnosis->profile->loop_count; i++)
		if (loop_function(diagnosis, diagnosis->profile->loops[i]) == most)
			return diagnosis->profile->loops[i]->place;
	return (struct place){ most->name, most->file, "", most->line };
}

static bool has_unbound_threads(const struct model *model)
{
	FOR_EACH(socket, model->sockets, model->socket_count)
		if (text_equal((*socket)->metrics.of[METRIC_CYCLES].reason ?: "",
			       "unbound_threads"))
			return true;
	return false;
}

static const char *advise(const struct diagnosis *diagnosis)
{
	struct routines touching = diagnosis->profile ? routines_doing(diagnosis, DOING(PAGE_FAULT))
						      : (struct routines){};

	return SAY(
		diagnosis,
		"%sA page stays on the node that first touched it: initialise the data in parallel, with the schedule of the loops that use it%s. Or give each NUMA node ranks of its own.",
		has_unbound_threads(diagnosis->model)
			? "Threads moved between sockets: bind them, as with OMP_PROC_BIND=true. "
			: "",
		touching.count ? SAY(diagnosis, "; most was first touched in %s",
				     place_label(&touching.items->place, diagnosis->arena))
			       : "");
}

void find_remote_memory(struct diagnosis *diagnosis)
{
	double remote = job_value(diagnosis, METRIC_REMOTE_SHARE);
	double slowdown = 1 + REMOTE_PENALTY * remote, share = share_of_roof(diagnosis) * slowdown;

	if (!(remote >= REMOTE_SHARE_MIN) || isnan(share))
		return;
	finding_add(
		diagnosis, place_of_most_reads(diagnosis), MIN(share, 1), 1 - 1 / slowdown,
		SAY(diagnosis,
		    "%s of the reads from DRAM came from another NUMA node, while the job moved %s.",
		    percent_text(diagnosis, remote),
		    quantity(job_value(diagnosis, METRIC_DRAM_BYTES_PER_SECOND),
			     UNIT_BYTES_PER_SECOND)
			    .text),
		advise(diagnosis));
}
