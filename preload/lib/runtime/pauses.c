/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/runtime/pauses.h"

#include "preload/common/base/clock.h"
#include "preload/lib/threads/threads.h"

/* A busy node can keep the sampler waiting, but not for this long. */
#define PAUSE_NS_MIN (2 * NS_PER_SECOND)
/* Reading the process's CPU time visits all its threads, so it is not done at every wake-up. */
#define MEASURING_NS (NS_PER_SECOND / 4)

void pause_watch_expect(struct pause_watch *watch, uint64_t due_ns)
{
	uint64_t now = clock_now();

	watch->due_ns = MAX(due_ns, now);
	if (now - watch->measured_ns < MEASURING_NS)
		return;
	watch->measured_ns = now;
	watch->cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

/* Real-time threads can starve the sampler. They then use more time than there was before it. */
static bool others_ran_on(const struct pause_watch *watch, uint64_t late_ns)
{
	uint64_t possible_ns = late_ns / 2;

	FOR_EACH_SLOT(slot)
		if (slot->state == SLOT_LIVE)
			possible_ns += watch->due_ns - watch->measured_ns;
	return clock_ns(CLOCK_PROCESS_CPUTIME_ID) - watch->cpu_ns > possible_ns;
}

void pause_watch_check(const struct pause_watch *watch, struct dump_process *process,
		       struct arena *arena)
{
	uint64_t now = clock_now();
	struct dump_pause *pauses;

	if (now < watch->due_ns + PAUSE_NS_MIN || others_ran_on(watch, now - watch->due_ns))
		return;
	if (process->pause_count == DUMP_PAUSES_MAX) {
		process->pauses[DUMP_PAUSES_MAX - 1].end_ns += now - watch->due_ns;
		return;
	}
	pauses = arena_make_room(arena, process->pauses, process->pause_count, sizeof(*pauses));
	if (!pauses)
		return;
	pauses[process->pause_count++] = (struct dump_pause){ watch->due_ns, now };
	process->pauses = pauses;
}
