/* SPDX-License-Identifier: BSD-3-Clause */
#include "omp/recorder.h"

THREAD_LOCAL struct omp_thread *omp_self;
THREAD_LOCAL bool in_parallel_region;

static struct omp_thread *_Atomic threads;
static _Atomic(enum omp_unseen) unseen;

struct omp_thread *omp_thread_find(void)
{
	struct thread *owner = recorded_thread();
	struct omp_thread *thread = owner ? owner->records[RECORDER_OPENMP] : NULL;

	if (owner && !thread && (thread = alloc_forever(sizeof(*thread)))) {
		thread->owner = owner;
		visit_register(&thread->league);
		LIST_PUSH(threads, thread);
		owner->records[RECORDER_OPENMP] = thread;
	}
	return omp_self = thread;
}

struct team *omp_team_new(struct omp_thread *primary)
{
	struct team *team = alloc_forever(sizeof(*team));

	if (!team)
		return NULL;
	team->primary = primary;
	team->outer = primary->innermost;
	visit_register(&team->visit);
	if (team->outer)
		team->outer->inner = team;
	else
		primary->teams = team;
	return team;
}

/* The region that the thread is in, if it leads that one and is in no other. */
static const struct team *outermost_led_by(const struct omp_thread *thread)
{
	const struct team *team = thread->teams;

	return team && team->is_outermost && team->visit.began ? team : NULL;
}

bool omp_has_other_teams(const struct team *team)
{
	for (const struct omp_thread *thread = threads; thread; thread = thread->next)
		if (thread != team->primary && outermost_led_by(thread))
			return true;
	return false;
}

static const struct team *joined_by(const struct omp_thread *thread)
{
	const struct team *team = thread->team;
	unsigned int number = thread->number;

	return team && number < team->size && team->workers[number] == thread ? team : NULL;
}

static uint64_t parallel_ticks(const struct omp_thread *thread, uint64_t now)
{
	uint64_t ended = thread->parallel;
	const struct team *team = outermost_led_by(thread) ?: joined_by(thread);
	uint64_t began = team ? team->visit.began : 0;

	return ended + (began && began < now ? now - began : 0);
}

static void reset_thread(struct omp_thread *thread, uint64_t now)
{
	window_time_reset(&thread->parallel_in_window, parallel_ticks(thread, now));
	window_time_reset(&thread->work_in_window, stopwatch_read(&thread->work, now));
}

static void begin(void)
{
	struct instant now = ticks_instant();

	for (struct omp_thread *thread = threads; thread; thread = thread->next)
		reset_thread(thread, now.ticks);
}

static void describe_thread(const struct thread *owner, struct dump_thread *record)
{
	struct omp_thread *thread = owner->records[RECORDER_OPENMP];
	struct instant now;

	if (!thread)
		return;
	now = ticks_instant();
	window_time_update(&thread->parallel_in_window, parallel_ticks(thread, now.ticks), now);
	window_time_update(&thread->work_in_window, stopwatch_read(&thread->work, now.ticks), now);
	/* The work is the greater only in a worker that no primary knows of. */
	record->parallel_ns = MAX(thread->parallel_in_window.ns, thread->work_in_window.ns);
	record->wait_ns = record->parallel_ns - thread->work_in_window.ns;
}

static void retire_thread(struct thread *owner)
{
	struct omp_thread *thread = owner->records[RECORDER_OPENMP];
	uint64_t now;

	if (!thread)
		return;
	now = ticks_now();
	for (; thread->innermost; thread->innermost = thread->innermost->outer)
		visit_end(&thread->innermost->visit, now);
	visit_end(&thread->league, now);
	stopwatch_stop(&thread->work, now);
	reset_thread(thread, now);
	thread->team = NULL;
}

static void describe(struct totals *totals)
{
	bool has_other_tool = unseen == OMP_UNSEEN_FOR_OTHER_TOOL && !threads;

	totals->process->openmp_unrecorded = has_other_tool || unseen == OMP_WAITS_UNSEEN;
	if (has_other_tool)
		totals->add_note(
			totals, "openmp_other_tool",
			"The program uses another OMPT tool, so its OpenMP regions and waits were not measured. Run it without that tool to see them.");
	if (unseen == OMP_WAITS_UNSEEN)
		totals->add_note(
			totals, "openmp_waits_unseen",
			"This OpenMP runtime does not report waits, so they cannot be told from work. One built with OMPT's optional events reports them.");
}

static void forked(void)
{
	for (struct omp_thread *thread = threads; thread; thread = thread->next)
		if (thread != omp_self)
			retire_thread(thread->owner);
}

void omp_start(void)
{
	static const struct recorder recorder = {
		.begin = begin,
		.describe_thread = describe_thread,
		.retire_thread = retire_thread,
		.describe = describe,
		.forked = forked,
	};
	static atomic_bool started;

	if (LIKELY(started))
		return;
	runtime_add_recorder(RECORDER_OPENMP, &recorder);
	regions_start();
	started = true;
}

void omp_note_unseen(enum omp_unseen what)
{
	unseen = what;
	omp_start();
}
