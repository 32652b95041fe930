/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/dumps/namesakes.h"

#include "post/util/map.h"
#include "preload/common/base/text.h"

/* For how many seconds none of a job's processes may run, before it is taken for another: */
#define CLOCK_SKEW 600
#define GAP_BEFORE_OTHER_ACCOUNT 3600 /* the parts of a heterogeneous job can differ in that */
#define GAP_WITHIN_STEP 86400
#define GAP_BETWEEN_STEPS (14 * 86400)

static bool continues(const struct sighting *last, const struct sighting *next)
{
	return last->step == next->step && last->name == next->name &&
	       last->account == next->account && next->time.begin <= last->time.end &&
	       next->time.end >= last->time.begin;
}

void sightings_add(struct sightings *sightings, const struct dump_process *process,
		   struct arena *arena)
{
	const struct dump_job *job = &process->job;
	double begin = sighting_time(process);
	struct sighting *last = sightings->count ? &sightings->items[sightings->count - 1] : NULL;
	struct sighting sighting = {
		{ begin,
		  begin + (double)(MAX(process->end_ns, process->begin_ns) - process->begin_ns) /
				  1e9 },
		job->restarts,
		hash_text(HASH_START + job->restarts, job->step),
		hash_text(HASH_START, job->name),
		hash_text(hash_text(HASH_START, job->cluster), job->account),
	};

	/* Our own ids hold the time, or a hash. */
	if (!job->scheduler[0])
		return;
	/* A node's ranks become one sighting, since a job can have millions. */
	if (last && continues(last, &sighting))
		last->time = (struct span){ MIN(last->time.begin, begin),
					    MAX(last->time.end, sighting.time.end) };
	else
		*APPEND(arena, sightings->items, sightings->count) = sighting;
}

static bool begins_another_job(const struct sighting *next, double gap, const struct sighting *last,
			       const struct sighting *of_same_step)
{
	/* A requeued job can wait for any time. */
	if (gap <= 0 || next->restarts > last->restarts)
		return false;
	if (next->restarts < last->restarts)
		return gap > CLOCK_SKEW;
	if (of_same_step)
		return gap > GAP_WITHIN_STEP || next->name != of_same_step->name ||
		       next->account != of_same_step->account;
	return gap >
	       (next->account == last->account ? GAP_BETWEEN_STEPS : GAP_BEFORE_OTHER_ACCOUNT);
}

static int compare_sightings(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	return ORDER(a->time.begin, b->time.begin) ?: ORDER(a->step, b->step);
}

struct spans sightings_divide(struct sightings *sightings, struct arena *arena)
{
	struct spans jobs = { 0 };
	struct map steps = { 0 };

	SORT(sightings->items, sightings->count, compare_sightings);
	FOR_EACH(next, sightings->items, sightings->count) {
		struct sighting **of_same_step = map_find(&steps, next->step);
		struct span *job = jobs.count ? &jobs.items[jobs.count - 1] : NULL;

		if (!job || begins_another_job(next, next->time.begin - job->end, next - 1,
					       of_same_step ? *of_same_step : NULL)) {
			*APPEND(arena, jobs.items, jobs.count) = next->time;
			steps = (struct map){ 0 };
		} else {
			job->end = MAX(job->end, next->time.end);
		}
		*MAP_GET(&steps, next->step, struct sighting *, arena) = next;
	}
	return jobs;
}
