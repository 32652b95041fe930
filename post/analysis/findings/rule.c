/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/findings/rule.h"

#include <math.h>
#include <strings.h>

#include "post/util/map.h"
#include "preload/common/base/text.h"

#define TYPICAL_SHARE 0.7

void finding_add(struct diagnosis *diagnosis, struct place place, double share, double saved_part,
		 const char *evidence, const char *advice)
{
	*APPEND(diagnosis->arena, diagnosis->found.items, diagnosis->found.count) =
		(struct finding){
			.kind = diagnosis->kind,
			.place = place,
			.seconds = share * diagnosis->model->job.elapsed_seconds,
			.gain = fmin(fmax(share * saved_part, 0), GAIN_MAX),
			.evidence = evidence,
			.advice = advice,
		};
}

struct routine_sum {
	struct routine routine;
	double costliest_seconds;
};

static int by_falling_share(const void *left, const void *right)
{
	const struct routine *a = left, *b = right;

	return ORDER(b->share, a->share) ?: strcmp(a->place.function, b->place.function);
}

struct routines routines_where(const struct diagnosis *diagnosis, stack_filter *filter,
			       const void *context)
{
	AUTO_ARENA struct arena scratch = {};
	struct map sums = {}, lines = {};
	struct routines routines = {};

	FOR_EACH(stack, diagnosis->profile->stacks, diagnosis->profile->stack_count) {
		const struct place *place = stack->frame ? &stack->frame->place : NULL;
		struct routine_sum *sum;
		double *seconds;
		uint64_t key;

		if (!place || !filter(stack, context))
			continue;
		key = hash_text(HASH_START, place->function);
		sum = MAP_GET(&sums, key, struct routine_sum, &scratch);
		seconds = MAP_GET(&lines, hash_text(key + place->line, stack->callee ?: ""), double,
				  &scratch);
		spent_add(&sum->routine.spent, &stack->spent);
		*seconds += spent_seconds(&stack->spent);
		if (*seconds >= sum->costliest_seconds)
			*sum = (struct routine_sum){
				{ *place, stack->callee, stack, sum->routine.spent }, *seconds
			};
	}
	MAP_FOR_EACH(struct routine_sum, sum, &sums) {
		sum->routine.share = profile_elapsed_share(diagnosis->profile, &sum->routine.spent);
		*APPEND(diagnosis->arena, routines.items, routines.count) = sum->routine;
	}
	SORT(routines.items, routines.count, by_falling_share);
	return routines;
}

static bool is_doing(const struct model_stack *stack, const void *activities)
{
	return *(const unsigned int *)activities >> stack->activity & 1;
}

struct routines routines_doing(const struct diagnosis *diagnosis, unsigned int activities)
{
	return routines_where(diagnosis, is_doing, &activities);
}

struct spent spent_doing(const struct diagnosis *diagnosis, unsigned int activities)
{
	struct spent spent = {};

	FOR_EACH(stack, diagnosis->profile->stacks, diagnosis->profile->stack_count)
		if (is_doing(stack, &activities))
			spent_add(&spent, &stack->spent);
	return spent;
}

const struct model_node *most_crowded_node(const struct model *model)
{
	const struct model_node *worst = NULL;

	/* Threads that mostly sleep leave each other the cores. Samples tell that better. */
	if (!model->profile &&
	    figure_value(&model->metrics.of[METRIC_CPU_SECONDS]) < model->job.core_seconds / 4)
		return NULL;
	FOR_EACH(node, model->nodes, model->node_count)
		if ((*node)->crowding.cores &&
		    (!worst || (*node)->crowding.threads * worst->crowding.cores >
				       worst->crowding.threads * (*node)->crowding.cores))
			worst = *node;
	return worst;
}

double loop_share(const struct diagnosis *diagnosis, const struct model_loop *loop)
{
	return profile_elapsed_share(diagnosis->profile, &loop->spent);
}

bool loop_is_plain(const struct model_loop *loop)
{
	return !loop->is_in_library && !loop->build->is_unoptimised && !loop->facts.has_inner_loop;
}

double loop_share_of_roof(const struct diagnosis *diagnosis, const struct model_loop *loop)
{
	return loop->bytes_per_second / figure_value(&diagnosis->roofs->job.of[ROOF_BANDWIDTH]);
}

static bool is_in_function(const struct model_loop *loop, const struct model_function *function)
{
	return text_equal(loop->build->function, function->name) &&
	       text_equal(loop->build->object, function->object);
}

const struct model_function *loop_function(const struct diagnosis *diagnosis,
					   const struct model_loop *loop)
{
	FOR_EACH(function, diagnosis->model->functions, diagnosis->model->function_count)
		if (is_in_function(loop, function))
			return function;
	return NULL;
}

/* Traffic is counted by function, and so says something only of its loops that are alike. */
static bool is_typical(const struct diagnosis *diagnosis, const struct model_loop *loop,
		       const struct model_function *function)
{
	double bytes = loop->facts.footprint_bytes, seconds = 0;

	FOR_EACH(item, diagnosis->profile->loops, diagnosis->profile->loop_count) {
		double other_bytes = (*item)->facts.footprint_bytes;

		if (is_in_function(*item, function) && other_bytes <= 4 * bytes &&
		    bytes <= 4 * other_bytes)
			seconds += spent_seconds(&(*item)->spent);
	}
	return seconds >= TYPICAL_SHARE * function->seconds;
}

struct nearest_roof loop_nearest_roof(const struct diagnosis *diagnosis,
				      const struct model_loop *loop)
{
	const struct model_function *function = loop_function(diagnosis, loop);
	int level =
		function && is_typical(diagnosis, loop, function)
			? level_nearest_roof(diagnosis->model, function, diagnosis->roofs, CACHE_L2)
			: -1;
	struct level_traffic traffic;

	if (level < 0)
		return (struct nearest_roof){ -1, NAN, NAN };
	traffic = level_traffic(diagnosis->model, function, diagnosis->roofs, level);
	return (struct nearest_roof){ level, traffic.bytes_per_second.value,
				      traffic.share_of_roof };
}

const char *percent_text(const struct diagnosis *diagnosis, double share)
{
	return SAY(diagnosis, "%.0f%%", 100 * share);
}

const char *loop_name(const struct diagnosis *diagnosis, const struct model_loop *loop)
{
	return loop->place.line ? SAY(diagnosis, "loop at line %u", loop->place.line) : "hot loop";
}

bool is_fortran(const struct place *place)
{
	const char *ending = strrchr(place->file, '.');

	return ending && strncasecmp(ending, ".f", 2) == 0;
}

const char *directive(const struct diagnosis *diagnosis, const struct place *place,
		      const char *words)
{
	return SAY(diagnosis, "'%s %s'", is_fortran(place) ? "!$omp" : "#pragma omp", words);
}
