/* SPDX-License-Identifier: BSD-3-Clause */
#include "omp/team.h"

#include "preload/lib/regions/marks.h"

/* Looking at the workers' times costs a cache miss, so of brief calls only some are weighed. */
#define BRIEF_US 20
#define WEIGHED_ONE_IN 17

/*
 * Two readings of the counters take some 40 microseconds and 8 for each thread. They are kept
 * near half a percent of a region's time, by skipping calls if need be.
 */
#define COUNTED_FROM_US 1000
#define COUNTED_EVERY_US(threads) (5000 + 1500 * (uint64_t)(threads))

/* Kept out of line, so that a brief region does not pay for its registers. */
#define RARE __attribute__((noinline))

THREAD_LOCAL bool team_is_starting;
THREAD_LOCAL uintptr_t league_body;

static bool is_worth_counting(const struct region *region)
{
	uint64_t last_time = PEEK(region->last_time);

	if (last_time == 0)
		return true; /* there may be no other call */
	return last_time >= COUNTED_FROM_US * ticks_per_microsecond &&
	       PEEK(region->uncounted_time) >=
		       COUNTED_EVERY_US(PEEK(region->team_size)) * ticks_per_microsecond;
}

/* A time of 0 is none at all. */
static bool is_brief(uint64_t time)
{
	return time > 0 && time < BRIEF_US * ticks_per_microsecond;
}

/* A reading has all the threads of the process, so it is no use beside another team. */
static bool read_counters(struct team *team, int edge)
{
	if (!team->readings)
		team->readings = alloc_forever(2 * sizeof(*team->readings));
	return team->readings && !omp_has_other_teams(team) &&
	       runtime_read_counters(READ_ALL_THREADS, &team->readings[edge]);
}

static struct team *next_team(struct omp_thread *self)
{
	struct team *team = self->innermost ? self->innermost->inner : self->teams;

	return team ?: omp_team_new(self);
}

static void enter(struct omp_thread *self, struct team *team, struct region *region, uint64_t now)
{
	atomic_store_explicit(&team->visit.region, region, memory_order_release);
	POKE(team->visit.began, now);
	self->innermost = team;
	in_parallel_region = true;
}

/* Starts the recording, if this is the first region. NULL if the thread is not recorded. */
static struct omp_thread *recorded_self(void)
{
	omp_start();
	if (!runtime_recording && !runtime_trigger())
		return NULL;
	return omp_self ?: omp_thread_find();
}

static RARE struct team *begin_any(uintptr_t address, uintptr_t starter)
{
	struct omp_thread *self = recorded_self();
	struct team *team = self ? next_team(self) : NULL;
	struct region *region;
	uint64_t now;

	if (!team)
		return NULL;

	region = address ? region_at(address) : NULL;
	if (region && starter && !PEEK(region->starter))
		POKE(region->starter, starter);
	if (!in_parallel_region) {
		marks_widen_to_team();
		if (region && is_worth_counting(region)) {
			POKE(region->uncounted_time, 0);
			team->is_counted = read_counters(team, 0);
		}
	}
	now = ticks_now();
	POKE(team->size, 0);
	POKE(team->is_outermost, !in_parallel_region);
	team->primary_was_working = omp_set_working_at(self, false, now);
	enter(self, team, region, now);
	return team;
}

/*
 * Whatever comes before the fork holds up the whole team. So a region that was brief the last time
 * is only timed from just after it, where the primary thread has time to spare.
 */
struct team *team_begin(uintptr_t address, uintptr_t starter)
{
	struct omp_thread *self = omp_self;
	struct region *region;

	if (!self || !self->teams || in_parallel_region || !runtime_recording || !address)
		return begin_any(address, starter);
	region = region_at(address);
	if (!region || !is_brief(PEEK(region->last_time)))
		return begin_any(address, starter);
	marks_widen_to_team();
	enter(self, self->teams, region, 0);
	return self->teams;
}

void team_join_as_primary(struct team *team, unsigned int size)
{
	struct region *region = PEEK(team->visit.region);
	uint64_t now = ticks_now();

	POKE(team->size, MIN(size, TEAM_SIZE_MAX));
	if (!PEEK(team->visit.began))
		POKE(team->visit.began, now);
	if (region) {
		visit_count(&team->visit);
		if (PEEK(region->team_size) < size)
			region->team_size = size;
	}
	team->primary_work_before = omp_start_work(team->primary, now);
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

static RARE struct omp_thread *take_place(struct team *team, unsigned int number)
{
	struct omp_thread *self = team_adopt_worker();

	if (number < TEAM_SIZE_MAX)
		team->workers[number] = self;
	if (self) {
		self->team = team;
		POKE(self->number, MIN(number, TEAM_SIZE_MAX - 1));
	}
	return self;
}

void team_join_as_worker(struct team *team, unsigned int number)
{
	struct omp_thread *self = omp_self;

	if (!self || self->team != team || self->number != number || team->workers[number] != self)
		self = take_place(team, number);
	if (self)
		POKE(self->work_on_joining, omp_start_work(self, ticks_now()));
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
static RARE void add_to_region(struct team *team, unsigned int size, uint64_t time, bool is_whole,
			       uint64_t now)
{
	struct region *region = PEEK(team->visit.region);
	bool stands_for_others = PEEK(region->unweighed_calls) >= WEIGHED_ONE_IN;

	weigh(team, MAX(size, 1), stands_for_others ? WEIGHED_ONE_IN : 1, now);
	if (stands_for_others)
		POKE(region->unweighed_calls, 0);
	POKE(region->last_time, time ?: 1);
	tally_add(&region->uncounted_time, time);
	if (team->is_counted && is_whole && time >= COUNTED_FROM_US * ticks_per_microsecond &&
	    read_counters(team, 1))
		region_add_counts(region, &team->readings[0], &team->readings[1], time);
}

/* Returns false for a call that must be weighed. */
static bool pass_over(struct region *region, uint64_t time)
{
	if (!is_brief(time) || !is_brief(PEEK(region->last_time)))
		return false;
	tally_add(&region->unweighed_calls, 1);
	return PEEK(region->unweighed_calls) < WEIGHED_ONE_IN;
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
	struct region *region = PEEK(team->visit.region);
	unsigned int size = PEEK(team->size);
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
	if (region && !pass_over(region, time_in_window))
		add_to_region(team, size, time_in_window, time_in_window == whole_time, now);
	team->is_counted = false;
}

struct team *league_begin(uintptr_t address, unsigned int teams_at_once)
{
	struct omp_thread *self;
	struct region *region;

	if (teams_at_once > 1)
		return team_begin(address, 0);
	self = recorded_self();
	region = self && address ? region_at(address) : NULL;
	if (!region)
		return NULL;
	self->league.region = region;
	visit_count(&self->league);
	region->team_size = MAX(region->team_size, 1);
	self->league.began = ticks_now();
	return NULL;
}

bool league_is_alone(void)
{
	return omp_self && omp_self->league.began;
}

void league_end_alone(void)
{
	if (league_is_alone())
		visit_end(&omp_self->league, ticks_now());
}
