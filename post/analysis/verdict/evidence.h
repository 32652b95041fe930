/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/finding.h"

/* What the verdict and its advice share. */

/* Every threshold, as a share. A test holds the table in docs/user/verdict.md equal to this one. */
/* clang-format off */
#define AT_MEMORY_ROOF     0.60 /* of the memory roof, or of the roof for reads alone */
#define MUCH_TRAFFIC       0.40 /* of the same, when nothing else binds */
#define SOCKETS_AT_ROOF    0.25 /* of the sockets, when the job as a whole is below it */
#define AT_COMPUTE_ROOF    0.50 /* of the compute roof; of the scalar one for scalar code */
#define SOME_ARITHMETIC    0.01 /* of the compute roof, for a job to the right of the ridge */
#define LOSS_THAT_BINDS    0.25 /* of the time, lost to communication, imbalance or serial code */
#define LOSS_WORTH_ADVICE  0.10 /* of the same */
#define MOSTLY_RUNNING     0.70 /* of the cores' time, spent on the job */
#define MOSTLY_SCALAR      0.80 /* of the FLOPs */
#define MOSTLY_SEEN        0.95 /* coverage, without which a figure rules nothing out */
/* clang-format on */

/* The three ways to lose time by waiting, in the order of the verdict's kinds. */
#define LOSS_COUNT 3

struct loss {
	enum verdict_kind kind;
	enum metric metric;  /* from which it comes */
	struct figure share; /* of the threads' time */
};

/* The figures that the rules look at. Any may be unavailable. */
struct evidence {
	const struct model *model;
	const struct roofs *roofs;
	const struct figure *of; /* the job's metrics */
	struct arena *arena;
	struct findings findings;

	struct loss losses[LOSS_COUNT]; /* the greatest first */
	struct figure running;		/* CPU time over the time of the job's cores */
	struct figure ridge;		/* the intensity at which the two roofs meet */
	size_t sockets_at_roof;
	size_t busiest_socket; /* of those: an index into model.sockets */
};

/* Is the figure surely this high? A lower bound or a part of the whole can show that. */
static inline bool surely_reaches(const struct figure *figure, double threshold)
{
	return figure_known(figure) && figure->bound != BOUND_UPPER && figure->value >= threshold &&
	       (!figure_is_vague(figure) || figure->value - figure->error >= threshold);
}

/* Is it surely lower? Neither a lower bound nor a part of the whole can show that. */
static inline bool surely_below(const struct figure *figure, double threshold)
{
	return figure_known(figure) && figure->bound != BOUND_LOWER &&
	       figure->coverage >= MOSTLY_SEEN && figure->value < threshold;
}

/* Threads also seem out of balance in regions too brief for that to mean anything. */
static inline bool loss_is_borne_out(const struct evidence *evidence, const struct loss *loss)
{
	const struct findings *findings = &evidence->findings;

	return loss->metric != METRIC_OPENMP_IMBALANCE || !findings->count ||
	       findings->items->kind != FINDING_FINE_GRAINED_REGIONS;
}
