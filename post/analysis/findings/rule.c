/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/findings/rule.h"

#include <math.h>
#include <strings.h>

#include "post/util/map.h"
#include "preload/common/base/text.h"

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
