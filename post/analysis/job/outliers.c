/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/job/outliers.h"

#include <math.h>

/* How far from the median a socket's bandwidth must be. */
#define OUTLYING_SHARE 0.25

struct candidate {
	double score;
	size_t index;
};

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return ORDER(b->score, a->score) ?: ORDER(a->index, b->index);
}

/* Within the step that took the most CPU time, since only its ranks wait for each other. */
static void find_slowest(struct model *model, struct arena *scratch)
{
	const struct step *step = model->merged->busiest;
	size_t count = step->model->ranks;
	struct candidate *candidates = NEW(scratch, struct candidate, count);

	if (count < 2 || model->job.simulated)
		return;
	for (size_t i = 0; i < count; i++)
		candidates[i] = (struct candidate){
			step->ranks[i]->seconds - step->ranks[i]->mpi_seconds,
			i,
		};
	SORT(candidates, count, compare_candidates);
	FOR_EACH(candidate, candidates, MIN(count, MODEL_SLOWEST_MAX))
		model->slowest[model->slowest_count++] = step->ranks[candidate->index];
}

static void find_outliers(struct model *model, struct arena *scratch)
{
	struct candidate *candidates = NEW(scratch, struct candidate, model->socket_count);
	size_t count = 0;
	double median;

	for (size_t i = 0; i < model->socket_count; i++) {
		const struct figure *rate =
			&model->sockets[i]->metrics.of[METRIC_DRAM_BYTES_PER_SECOND];

		if (figure_known(rate) && model->sockets[i]->job_cores)
			candidates[count++] = (struct candidate){ rate->value, i };
	}
	if (count < 2)
		return;
	SORT(candidates, count, compare_candidates);
	median = (candidates[count / 2].score + candidates[(count - 1) / 2].score) / 2;
	model->median_socket_bytes_per_second = median;
	FOR_EACH(candidate, candidates, count)
		candidate->score = fabs(candidate->score - median);
	SORT(candidates, count, compare_candidates);
	FOR_EACH(candidate, candidates, MIN(count, MODEL_OUTLIERS_MAX))
		if (candidate->score > OUTLYING_SHARE * median)
			model->outliers[model->outlier_count++] = model->sockets[candidate->index];
}

void standouts_find(struct model *model)
{
	AUTO_ARENA struct arena scratch = { 0 };

	find_slowest(model, &scratch);
	find_outliers(model, &scratch);
}
