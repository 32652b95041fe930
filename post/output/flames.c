/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/output/flames.h"

#include "preload/common/base/text.h"

static struct flame *callee_of(struct flame *caller, const char *name, enum activity_kind activity,
			       struct arena *arena)
{
	struct flame *callee =
		MAP_GET(&caller->callees, hash_text(HASH_START, name), struct flame, arena);

	if (!callee->name)
		*callee = (struct flame){ name, activity, caller };
	return callee;
}

/* A dump may claim any depth. */
static struct flame *flame_of(struct flame *root, const struct model_frame *frame, int depth,
			      struct arena *arena)
{
	if (!frame || depth == 256)
		return root;
	return callee_of(flame_of(root, frame->caller, depth + 1, arena), frame->place.function,
			 ACTIVITY_OWN_CODE, arena);
}

/* These are not the time of the callee's own code. */
static bool needs_a_step_of_its_own(const struct model_stack *stack)
{
	return stack->activity >= ACTIVITY_PAGE_FAULT || (!stack->callee && !stack->frame);
}

static int by_name(const void *a, const void *b)
{
	return strcmp((*(struct flame *const *)a)->name, (*(struct flame *const *)b)->name);
}

static double add_up(struct flame *flame)
{
	flame->seconds = flame->own_seconds;
	SORT(flame->callees.items, flame->callees.count, by_name);
	MAP_FOR_EACH(struct flame, callee, &flame->callees)
		flame->seconds += add_up(callee);
	return flame->seconds;
}

const struct flame *flames_of(const struct model_profile *profile, struct arena *arena)
{
	struct flame *root = NEW(arena, struct flame, 1);

	FOR_EACH(stack, profile->stacks, profile->stack_count) {
		struct flame *flame = flame_of(root, stack->frame, 0, arena);

		if (stack->callee)
			flame = callee_of(flame, stack->callee,
					  needs_a_step_of_its_own(stack) ? ACTIVITY_LIBRARY
									 : stack->activity,
					  arena);
		if (needs_a_step_of_its_own(stack))
			flame = callee_of(flame,
					  FORMAT(arena, "[%s]", activity_name(stack->activity)),
					  stack->activity, arena);
		flame->own_seconds += spent_seconds(&stack->spent);
	}
	add_up(root);
	return root;
}
