/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/analysis/runs/places.h"

#include "post/util/map.h"
#include "preload/common/base/text.h"

/* Of one run's OpenMP regions. Aligning takes the square of that. */
#define ALIGNED_MAX 1000

struct sightings {
	struct sighting *items; /* the costliest first */
	size_t count;
};

/* The places of one function: those known from earlier runs, and those of the run in hand. */
struct group {
	struct matched_place **known;
	size_t known_count;
	const struct sighting **seen;
	size_t seen_count;
};

static int by_falling_time(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	return ORDER(b->seconds, a->seconds) ?: strcmp(a->name, b->name);
}

static struct sightings regions_of(const struct model *model, struct arena *arena)
{
	struct sightings all = {};

	FOR_EACH(region, model->regions, model->region_count) {
		bool is_aligned = region->kind == REGION_OPENMP && all.count < ALIGNED_MAX;

		*APPEND(arena, all.items, all.count) = (struct sighting){
			region->name,
			region->seconds,
			&region->metrics,
			is_aligned ? FORMAT(arena, "in %s", region->function)
				   : FORMAT(arena, "named %s", region->name),
			region->line,
			region->address,
			region->code_bytes,
		};
	}
	return all;
}

/* Two libraries may have a function of the same name, and those are then aligned too. */
static struct sightings functions_of(const struct model *model, struct arena *arena)
{
	struct sightings all = {};

	FOR_EACH(function, model->functions, model->function_count)
		*APPEND(arena, all.items, all.count) =
			(struct sighting){ function->name, function->seconds, &function->metrics,
					   function->name,
					   .fingerprint = hash_text(HASH_START, function->object) };
	return all;
}

/* A compiler makes several loops of one, such as a vector loop and its remainder. */
static struct sightings loops_of(const struct model *model, struct arena *arena)
{
	const struct model_profile *profile = model->profile;
	struct sightings all = {};
	struct map lines = {};

	if (!profile)
		return all;
	FOR_EACH(item, profile->loops, profile->loop_count) {
		const struct model_loop *loop = *item;
		const struct loop_facts *facts = &loop->facts;
		const unsigned int traits[] = { facts->instructions, facts->scalar_operations,
						facts->vector_operations, facts->divisions };
		const char *name = place_label(&loop->place, arena);
		struct sighting *sum;

		if (loop->is_in_library || !loop->place.line)
			continue;
		sum = MAP_GET(&lines, hash_text(HASH_START, name), struct sighting, arena);
		if (!sum->name)
			*sum = (struct sighting){
				name, .group = loop->place.function, loop->place.line,
				.fingerprint = hash_bytes(HASH_START, traits, sizeof(traits))
			};
		sum->seconds += spent_seconds(&loop->spent);
	}
	MAP_FOR_EACH(const struct sighting, sum, &lines)
		*APPEND(arena, all.items, all.count) = *sum;
	SORT(all.items, all.count, by_falling_time);
	return all;
}

static int order_in_source(const struct sighting *a, const struct sighting *b)
{
	return ORDER(a->line, b->line) ?: ORDER(a->address, b->address) ?: ORDER(a, b);
}

static int order_seen(const void *a, const void *b)
{
	return order_in_source(*(const struct sighting *const *)a,
			       *(const struct sighting *const *)b);
}

static int order_known(const void *a, const void *b)
{
	return order_in_source((*(struct matched_place *const *)a)->latest,
			       (*(struct matched_place *const *)b)->latest);
}

static void remove_matched(struct group *group, size_t run)
{
	size_t known = 0, seen = 0;

	FOR_EACH(place, group->known, group->known_count)
		if (!(*place)->in_run[run])
			group->known[known++] = *place;
	FOR_EACH(sighting, group->seen, group->seen_count)
		if (*sighting)
			group->seen[seen++] = *sighting;
	group->known_count = known;
	group->seen_count = seen;
}

static double time_likeness(const struct sighting *a, const struct sighting *b)
{
	double ratio = fmin(a->seconds, b->seconds) / fmax(a->seconds, b->seconds);

	return isnan(ratio) ? 1 : ratio;
}

static void match_unique_code(struct group *group, size_t run, struct arena *scratch)
{
	struct holders {
		struct matched_place *known;
		const struct sighting **seen;
		size_t known_count, seen_count;
	};
	struct map by_code = {};

	FOR_EACH(place, group->known, group->known_count) {
		struct holders *holders =
			MAP_GET(&by_code, (*place)->latest->fingerprint, struct holders, scratch);

		holders->known = *place;
		holders->known_count++;
	}
	FOR_EACH(sighting, group->seen, group->seen_count) {
		struct holders *holders =
			MAP_GET(&by_code, (*sighting)->fingerprint, struct holders, scratch);

		holders->seen = sighting;
		holders->seen_count++;
	}
	MAP_FOR_EACH(const struct holders, holders, &by_code) {
		if (holders->known_count != 1 || holders->seen_count != 1 ||
		    !(*holders->seen)->fingerprint)
			continue;
		holders->known->in_run[run] = *holders->seen;
		*holders->seen = NULL;
	}
	remove_matched(group, run);
}

/* Above 0, so that an edited place is still matched if nothing else stands between. */
static double likeness(const struct sighting *a, const struct sighting *b)
{
	return 1 + 3 * (a->fingerprint == b->fingerprint) + 2 * time_likeness(a, b) +
	       0.25 * (a->line == b->line);
}

/* best[i][j] is the greatest sum of likenesses of the places from i and from j onwards. */
static void match_in_order(struct group *group, size_t run, struct arena *scratch)
{
	size_t rows = group->known_count, columns = group->seen_count;
	double **best = NEW(scratch, double *, rows + 1);

	for (size_t i = 0; i <= rows; i++)
		best[i] = NEW(scratch, double, columns + 1);
	for (size_t i = rows; i-- > 0;)
		for (size_t j = columns; j-- > 0;)
			best[i][j] = fmax(fmax(best[i + 1][j], best[i][j + 1]),
					  best[i + 1][j + 1] + likeness(group->known[i]->latest,
									group->seen[j]));
	for (size_t i = 0, j = 0; i < rows && j < columns;) {
		if (best[i][j] == best[i + 1][j]) {
			i++;
		} else if (best[i][j] == best[i][j + 1]) {
			j++;
		} else {
			group->known[i++]->in_run[run] = group->seen[j];
			group->seen[j++] = NULL;
		}
	}
	remove_matched(group, run);
}

static void add_run(struct matched_places *places, struct sightings sightings, size_t run,
		    size_t runs, struct arena *arena)
{
	AUTO_ARENA struct arena scratch = {};
	struct map groups = {};

	FOR_EACH(sighting, sightings.items, sightings.count) {
		struct group *group = MAP_GET(&groups, hash_text(HASH_START, sighting->group),
					      struct group, &scratch);

		*APPEND(&scratch, group->seen, group->seen_count) = sighting;
	}
	FOR_EACH(place, places->items, places->count) {
		struct group *group =
			map_find(&groups, hash_text(HASH_START, (*place)->latest->group));

		if (group)
			*APPEND(&scratch, group->known, group->known_count) = *place;
	}
	MAP_FOR_EACH(struct group, group, &groups) {
		SORT(group->known, group->known_count, order_known);
		SORT(group->seen, group->seen_count, order_seen);
		match_unique_code(group, run, &scratch);
		match_in_order(group, run, &scratch);
		FOR_EACH(sighting, group->seen, group->seen_count) {
			struct matched_place *place = NEW(arena, struct matched_place, 1);

			*place = (struct matched_place){ NEW(arena, const struct sighting *, runs),
							 .rank = SIZE_MAX, places->count };
			place->in_run[run] = *sighting;
			*APPEND(arena, places->items, places->count) = place;
		}
	}
	FOR_EACH(item, places->items, places->count) {
		struct matched_place *place = *item;

		if (!place->in_run[run])
			continue;
		place->latest = place->in_run[run];
		place->rank = MIN(place->rank, (size_t)(place->latest - sightings.items));
	}
}

static int by_rank(const void *left, const void *right)
{
	const struct matched_place *a = *(struct matched_place *const *)left;
	const struct matched_place *b = *(struct matched_place *const *)right;

	return ORDER(a->rank, b->rank) ?: ORDER(a->order, b->order);
}

struct matched_places places_match(const struct model *const *models, size_t count,
				   enum change_scope scope, struct arena *arena)
{
	struct sightings (*const sightings_of)(const struct model *, struct arena *) =
		scope == CHANGE_OF_REGION     ? regions_of
		: scope == CHANGE_OF_FUNCTION ? functions_of
					      : loops_of;
	struct matched_places places = {};

	for (size_t run = 0; run < count; run++)
		add_run(&places, sightings_of(models[run], arena), run, count, arena);
	SORT(places.items, places.count, by_rank);
	return places;
}
