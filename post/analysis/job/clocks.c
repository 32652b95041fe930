/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/job/clocks.h"

#include <math.h>

#include "post/analysis/common/warnings.h"

/* Ranks can leave MPI_Init this far apart, so a smaller difference is not blamed on the clocks. */
#define SKEW_SECONDS 5

struct alignment {
	/* the hosts that have their offsets, in the order in which they got them */
	struct host **queue;
	size_t queued;
	size_t followed;
	double latest; /* the end of all that is placed */
};

/*
 * When the step's first rank began on this node. A wrapper script can begin long before its MPI
 * ranks, and is ignored.
 */
static double start_of(const struct node_step *node_step)
{
	double start = INFINITY;

	FOR_EACH(rank, node_step->ranks, node_step->rank_count)
		if (rank->detail->uses_mpi == node_step->leader->detail->uses_mpi)
			start = MIN(start, rank->detail->window.begin);
	return start;
}

static void place_step(struct alignment *alignment, struct step *step, double start)
{
	step->placed = true;
	FOR_EACH(node_step, step->node_steps, step->node_step_count) {
		struct host *host = (*node_step)->host;

		if (host->placed)
			continue;
		host->placed = true;
		host->offset = start - start_of(*node_step);
		alignment->latest =
			MAX(alignment->latest, host->offset + spans_extent(&host->windows).end);
		alignment->queue[alignment->queued++] = host;
	}
}

/*
 * A host whose offset is known dates its other steps by its monotonic clock. Those steps then give
 * offsets to their other hosts.
 */
static void follow_links(struct alignment *alignment)
{
	while (alignment->followed < alignment->queued) {
		const struct host *host = alignment->queue[alignment->followed++];

		FOR_EACH(node_step, host->node_steps, host->node_step_count)
			if (!node_step->step->placed)
				place_step(alignment, node_step->step,
					   host->offset + start_of(node_step));
	}
}

static int compare_doubles(const void *a, const void *b)
{
	return ORDER(*(const double *)a, *(const double *)b);
}

/* When the step began: the median of what its hosts' wall clocks say. */
static double wall_start(const struct step *step, struct arena *arena)
{
	double *starts = NEW(arena, double, step->node_step_count);

	for (size_t i = 0; i < step->node_step_count; i++)
		starts[i] = step->node_steps[i]->host->epoch + start_of(step->node_steps[i]);
	SORT(starts, step->node_step_count, compare_doubles);
	return starts[(step->node_step_count - 1) / 2];
}

static void warn_of_skew(struct model *model, double epoch)
{
	const struct host *worst = NULL;
	double most = SKEW_SECONDS;

	FOR_EACH(host, model->state->hosts, model->state->host_count) {
		double skew = fabs((*host)->epoch - (*host)->offset - epoch);

		if (skew > most) {
			most = skew;
			worst = *host;
		}
	}
	if (worst)
		warnings_add(
			&model->state->warnings, &model->arena, "clock_skew",
			"The clock of %s is %s from the others', unless its ranks really began that far from theirs. The figures take it that all began together.",
			worst->model.host, quantity(most, UNIT_SECONDS).text);
}

double clocks_align(struct model *model)
{
	const struct job_state *state = model->state;
	struct alignment alignment = {
		.queue = NEW(&model->arena, struct host *, state->host_count),
		.latest = -INFINITY,
	};
	double epoch = wall_start(state->steps[0], &model->arena), earliest = INFINITY;
	uint32_t restarts = state->steps[0]->node_steps[0]->restarts;
	double not_before = -INFINITY;

	FOR_EACH(step, state->steps, state->step_count) {
		/* Whatever the clocks say, a requeued job had stopped before it ran again. */
		if ((*step)->node_steps[0]->restarts != restarts)
			not_before = alignment.latest;
		restarts = (*step)->node_steps[0]->restarts;
		if ((*step)->placed)
			continue;
		place_step(&alignment, *step,
			   fmax(wall_start(*step, &model->arena) - epoch, not_before));
		follow_links(&alignment);
	}
	warn_of_skew(model, epoch);
	FOR_EACH(host, state->hosts, state->host_count)
		earliest = MIN(earliest, (*host)->offset + spans_extent(&(*host)->windows).begin);
	FOR_EACH(host, state->hosts, state->host_count)
		(*host)->offset -= earliest;
	return epoch + earliest;
}
