/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "post/model/finding.h"
#include "post/model/levels.h"
#include "preload/common/support/alloc.h"
#include "preload/common/support/units.h"

/* What the rules share. docs/user/findings.md says what each looks for, and how it finds its gain.
 */

/* Data of this size is beyond any core's own caches. */
#define LARGE_DATA_BYTES (4.0 * (1 << 20))

/* Some work always remains. */
#define GAIN_MAX 0.95

struct diagnosis {
	const struct model *model;
	const struct model_profile *profile; /* NULL only for a rule that needs no samples */
	const struct roofs *roofs;
	struct arena *arena;
	enum finding_kind kind; /* of the rule in hand */
	struct findings found;
};

typedef void finding_rule(struct diagnosis *diagnosis);

finding_rule find_memory_bound, find_strided_access, find_latency_bound, find_false_sharing;
finding_rule find_remote_memory;
finding_rule find_not_vectorised, find_slow_arithmetic, find_unoptimised_build, find_slow_library;
finding_rule find_needless_copies, find_allocation, find_io_bound;
finding_rule find_serial_section, find_thread_imbalance, find_lock_contention,
	find_fine_grained_regions, find_rank_imbalance, find_small_messages, find_oversubscribed;

/* A place that takes this share of the elapsed time, of which the advice could save this part. */
void finding_add(struct diagnosis *diagnosis, struct place place, double share, double saved_part,
		 const char *evidence, const char *advice);

#define NOWHERE ((struct place){ NULL, "", "" })

/* The time of one routine's stacks of some sort. */
struct routine {
	struct place place;		   /* at its costliest line */
	const char *callee;		   /* what it called there, or NULL */
	const struct model_stack *example; /* from there */
	struct spent spent;
	double share; /* of the elapsed time */
};

struct routines {
	struct routine *items; /* the costliest first */
	size_t count;
};

typedef bool stack_filter(const struct model_stack *stack, const void *context);

/* Stacks with no routine are left out. */
struct routines routines_where(const struct diagnosis *diagnosis, stack_filter *filter,
			       const void *context);

/* The activities are a set of bits. */
struct routines routines_doing(const struct diagnosis *diagnosis, unsigned int activities);
struct spent spent_doing(const struct diagnosis *diagnosis, unsigned int activities);
#define DOING(activity) (1U << ACTIVITY_##activity)

static inline double job_value(const struct diagnosis *diagnosis, enum metric metric)
{
	return figure_value(&diagnosis->model->metrics.of[metric]);
}

/* Of the nodes whose threads outnumber their cores; or NULL. */
const struct model_node *most_crowded_node(const struct model *model);

double loop_share(const struct diagnosis *diagnosis, const struct model_loop *loop);

/* Is it the user's own, built with optimisation, and without a loop inside? */
bool loop_is_plain(const struct model_loop *loop);

/* As compiled, with the counts; NULL if it is not among the model's. */
const struct model_function *loop_function(const struct diagnosis *diagnosis,
					   const struct model_loop *loop);

/* Its traffic as a share of the memory roof; NAN without counts or a roof. */
double loop_share_of_roof(const struct diagnosis *diagnosis, const struct model_loop *loop);

/* The level beyond L1 whose roof a loop's function comes nearest to. */
struct nearest_roof {
	int level; /* -1 if that is not known, or if the function's time is mostly elsewhere */
	double bytes_per_second;
	double share; /* NAN then */
};

struct nearest_roof loop_nearest_roof(const struct diagnosis *diagnosis,
				      const struct model_loop *loop);

/* For sentences: */
#define SAY(diagnosis, ...) FORMAT((diagnosis)->arena, __VA_ARGS__)
const char *percent_text(const struct diagnosis *diagnosis, double share);
/* "loop at line 12", or "hot loop". */
const char *loop_name(const struct diagnosis *diagnosis, const struct model_loop *loop);
bool is_fortran(const struct place *place);
/* "'#pragma omp simd'" or "'!$omp simd'" */
const char *directive(const struct diagnosis *diagnosis, const struct place *place,
		      const char *words);
