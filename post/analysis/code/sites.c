/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/code/sites.h"

#include <math.h>

#include "post/util/map.h"
#include "preload/common/base/text.h"

struct site_sum {
	struct model_site site;
	const struct model_stack *last; /* so that a recursion counts once */
};

struct summing {
	struct map sums;
	struct arena *scratch;
};

static uint64_t key_of(const struct model_site *site)
{
	const struct place *place = &site->place;
	uint64_t key =
		hash_text(HASH_START + place->line + ((uint64_t)site->activity << 32), place->file);

	return hash_text(hash_text(key, place->function ?: ""), site->callee ?: "");
}

static void add(struct summing *summing, const struct model_stack *stack,
		const struct model_frame *frame, const char *callee, enum activity_kind activity)
{
	struct model_site site = { frame ? frame->place : (struct place){ NULL, "", "" }, callee,
				   activity };
	struct site_sum *sum =
		MAP_GET(&summing->sums, key_of(&site), struct site_sum, summing->scratch);

	if (!sum->last)
		sum->site = site;
	if (sum->last != stack)
		spent_add(&sum->site.spent, &stack->spent);
	sum->last = stack;
}

static int by_falling_time(const void *left, const void *right)
{
	const struct model_site *a = left, *b = right;

	return ORDER(spent_seconds(&b->spent), spent_seconds(&a->spent))
		       ?: ORDER(key_of(a), key_of(b));
}

static struct model_sites list(const struct summing *summing, struct arena *arena)
{
	struct model_sites sites = { NEW(arena, struct model_site, summing->sums.count + 1) };

	MAP_FOR_EACH(const struct site_sum, sum, &summing->sums)
		sites.items[sites.count++] = sum->site;
	SORT(sites.items, sites.count, by_falling_time);
	return sites;
}

struct inclusive {
	double seconds;
	const struct model_stack *last;
};

static void set_functions(const struct model_profile *profile, struct model *model,
			  struct arena *scratch)
{
	struct map totals = {}, hottest = {};

	FOR_EACH(stack, profile->stacks, profile->stack_count) {
		for (const struct model_frame *frame = stack->frame; frame; frame = frame->caller) {
			struct inclusive *total =
				MAP_GET(&totals, hash_text(HASH_START, frame->place.function),
					struct inclusive, scratch);

			total->seconds += total->last == stack ? 0 : spent_seconds(&stack->spent);
			total->last = stack;
		}
	}
	FOR_EACH(site, profile->lines.items, profile->lines.count) {
		const struct place **place =
			MAP_GET(&hottest, hash_text(HASH_START, site->place.function ?: ""),
				const struct place *, scratch);

		*place = *place ?: &site->place;
	}
	FOR_EACH(function, model->functions, model->function_count) {
		const struct inclusive *total =
			map_find(&totals, hash_text(HASH_START, function->name));
		const struct place *const *place =
			map_find(&hottest, hash_text(HASH_START, function->name));

		function->inclusive_seconds = total ? fmax(total->seconds, function->seconds) : NAN;
		function->file = place ? (*place)->file : "";
		function->line = place ? (*place)->line : 0;
	}
}

void sites_finish(struct model_profile *profile, struct model *model)
{
	AUTO_ARENA struct arena scratch = {};
	struct summing lines = { .scratch = &scratch }, callers = lines, waits = lines;

	FOR_EACH(stack, profile->stacks, profile->stack_count) {
		const struct model_frame *frame = stack->frame;

		if (frame)
			add(&lines, stack, frame, NULL, ACTIVITY_OWN_CODE);
		if (activity_is_waiting(stack->activity))
			add(&waits, stack, stack->activity == ACTIVITY_NO_CPU ? NULL : frame,
			    stack->activity == ACTIVITY_NO_CPU || !frame ? NULL : stack->callee,
			    stack->activity);
		if (frame && stack->callee)
			add(&callers, stack, frame, stack->callee, ACTIVITY_OWN_CODE);
		for (; frame; frame = frame->caller)
			add(&callers, stack, frame->caller, frame->place.function,
			    ACTIVITY_OWN_CODE);
	}
	profile->lines = list(&lines, &model->arena);
	profile->callers = list(&callers, &model->arena);
	profile->waits = list(&waits, &model->arena);
	set_functions(profile, model, &scratch);
}
