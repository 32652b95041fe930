/* SPDX-License-Identifier: BSD-3-Clause */
#include "omp/team.h"

#include "preload/regions/marks.h"

/* Looking at the workers' times costs a cache miss, so of brief calls only some are weighed. */
#define BRIEF_US 20
#define WEIGHED_ONE_IN 17

/*
 * Two readings of the counters take some 40 microseconds and 8 for each thread. They are kept
 * near half a percent of a region's time, by skipping calls if need be.
 */
#define COUNTED_FROM_US 1000
#define COUNTED_EVERY_US(threads) (5000 + 1500 * (uint64_t)(threads))

THREAD_LOCAL bool team_is_starting;

static bool is_worth_counting(const struct region *region)
{
	uint64_t last_time = PEEK(region->last_time);

	if (last_time == 0)
		return true; /* there may be no other call */
	return last_time >= COUNTED_FROM_US * ticks_per_microsecond &&
	       PEEK(region->uncounted_time) >=
		       COUNTED_EVERY_US(PEEK(region->team_size)) * ticks_per_microsecond;
}

static bool is_brief(const struct region *region)
{
	uint64_t last_time = region ? PEEK(region->last_time) : 0;

	return last_time > 0 && last_time < BRIEF_US * ticks_per_microsecond;
}

/* A reading has all the threads of the process, so it is no use beside another team. */
static bool read_counters(struct team *team, int edge)
{
	if (!team->readings)
		team->readings = runtime_alloc(2 * sizeof(*team->readings));
	return team->readings && !omp_has_other_teams(team) &&
	       runtime_read_counters(READ_ALL_THREADS, &team->readings[edge]);
}

static struct team *next_team(struct omp_thread *self)
{
	struct team *team = self->innermost ? self->innermost->inner : self->teams;

	return team ?: omp_team_new(self);
}

struct team *team_begin(uintptr_t address, uintptr_t starter)
{
	struct omp_thread *self;
	struct region *region;
	struct team *team;
	uint64_t now;

	omp_start();
	if (UNLIKELY(!runtime_recording) && !runtime_trigger())
		return NULL;
	self = omp_self ?: omp_thread_find();
	team = self ? next_team(self) : NULL;
	if (!team)
		return NULL;

	region = address ? region_at(address) : NULL;
	team->is_counted = false;
	if (!in_parallel_region) {
		marks_widen_to_team();
		if (region && UNLIKELY(is_worth_counting(region))) {
			POKE(region->uncounted_time, 0);
			team->is_counted = read_counters(team, 0);
		}
	}
	atomic_store_explicit(&team->visit.region, region, memory_order_release);
	if (region) {
		visit_count(&team->visit);
		if (starter && !PEEK(region->starter))
			POKE(region->starter, starter);
	}

	/* A brief region is timed from just after the fork, where the clock delays nobody. */
	now = !in_parallel_region && is_brief(region) ? 0 : ticks_now();
	POKE(team->size, 0);
	POKE(team->is_outermost, !in_parallel_region);
	POKE(team->visit.began, now);
	team->primary_was_working = omp_set_working_at(self, false, now);
	team->primary_work_before = stopwatch_read(&self->work, now);
	self->innermost = team;
	in_parallel_region = true;
	return team;
}

void team_join_as_primary(struct team *team, unsigned int size)
{
	uint64_t now = ticks_now();

	POKE(team->size, size);
	if (!PEEK(team->visit.began))
		POKE(team->visit.began, now);
	omp_set_working_at(team->primary, true, now);
}

struct omp_thread *team_adopt_worker(void)
{
	struct omp_thread *self = omp_thread_find();
	enum thread_role unknown = THREAD_OTHER;

	if (self)
		atomic_compare_exchange_strong(&self->owner->role, &unknown, THREAD_OPENMP);
	in_parallel_region = true; /* all that a worker ever runs is in one */
	return self;
}

void team_join_as_worker(struct team *team, unsigned int number)
{
	struct omp_thread *self = omp_self && in_parallel_region ? omp_self : team_adopt_worker();
	uint64_t now = ticks_now();

	if (number < TEAM_SIZE_MAX)
		UPDATE(team->workers[number], self);
	if (!self)
		return;
	UPDATE(self->team, team);
	POKE(self->number, MIN(number, TEAM_SIZE_MAX - 1));
	POKE(self->work_on_joining, stopwatch_read(&self->work, now));
	omp_set_working_at(self, true, now);
}

static uint64_t work_since(const struct omp_thread *thread, uint64_t before, uint64_t now)
{
	uint64_t work = stopwatch_read(&thread->work, now);

	return work > before ? work - before : 0;
}

/* Adds this call's mean and longest work to the region's, as if it were so many calls. */
static void weigh(const struct team *team, unsigned int size, uint64_t calls, uint64_t now)
{
	struct region *region = PEEK(team->visit.region);
	uint64_t longest = work_since(team->primary, team->primary_work_before, now);
	uint64_t sum = longest;

	for (unsigned int number = 1; number < size; number++) {
		const struct omp_thread *worker = team->workers[number];
		uint64_t work = worker ? work_since(worker, PEEK(worker->work_on_joining), now) : 0;

		sum += work;
		longest = MAX(longest, work);
	}
	region->mean_work += calls * sum / size;
	region->longest_work += calls * longest;
}

/* Primaries side by side may lose each other's updates of the POKEd values, which only steer. */
static void add_to_region(struct team *team, unsigned int size, uint64_t time, uint64_t now)
{
	struct region *region = PEEK(team->visit.region);
	bool is_first = PEEK(region->last_time) == 0;
	uint64_t unweighed = PEEK(region->unweighed_calls) + 1;

	if (PEEK(region->team_size) < PEEK(team->size))
		region->team_size = PEEK(team->size);
	POKE(region->last_time, time ?: 1);
	tally_add(&region->uncounted_time, time);
	if (is_first || time >= BRIEF_US * ticks_per_microsecond) {
		weigh(team, size, 1, now);
	} else {
		if (unweighed >= WEIGHED_ONE_IN)
			weigh(team, size, unweighed, now);
		POKE(region->unweighed_calls, unweighed % WEIGHED_ONE_IN);
	}
	if (team->is_counted && time >= COUNTED_FROM_US * ticks_per_microsecond &&
	    read_counters(team, 1))
		region_add_counts(region, &team->readings[0], &team->readings[1], time);
}

static void add_parallel_time(struct omp_thread *thread, uint64_t time)
{
	/* After the visit's end, so that the sampler never sees the time in both. */
	if (thread)
		atomic_store_explicit(&thread->parallel, PEEK(thread->parallel) + time,
				      memory_order_release);
}

void team_end(struct team *team)
{
	struct omp_thread *self = team->primary;
	unsigned int size = MAX(MIN(PEEK(team->size), TEAM_SIZE_MAX), 1);
	uint64_t now = ticks_now();
	uint64_t began = PEEK(team->visit.began);
	uint64_t whole_time = began && began < now ? now - began : 0;
	uint64_t time_in_window = visit_end(&team->visit, now);

	omp_set_working_at(self, team->primary_was_working, now);
	self->innermost = team->outer;
	if (PEEK(team->is_outermost)) {
		in_parallel_region = false;
		add_parallel_time(self, whole_time);
	}
	for (unsigned int number = 1; number < size; number++)
		add_parallel_time(team->workers[number], whole_time);
	team->is_counted &= time_in_window == whole_time;
	if (PEEK(team->visit.region))
		add_to_region(team, size, time_in_window, now);
}
