/* SPDX-License-Identifier: BSD-3-Clause */
/* Where each thread of a native run spends its time. */
#include <errno.h>
#include <string.h>
#include <sys/queue.h>

#include "preload/common/base/clock.h"
#include "preload/lib/profile/entries.h"
#include "preload/lib/profile/off_cpu.h"
#include "preload/lib/profile/ring.h"
#include "preload/lib/profile/usage.h"
#include "preload/lib/sources/translator.h"

#define LONGEST_TICK_NS (240 * NS_PER_MS)

struct profiled_thread {
	LIST_ENTRY(profiled_thread) link;
	struct ring ring;
	uint64_t clock_ns;	/* of the last sample */
	struct location latest; /* where that fell */
	bool was_sampled;	/* within the window */
	struct off_cpu off_cpu;
	struct entrances entrances;
};

static struct {
	LIST_HEAD(, profiled_thread) threads;
	bool may_sample;
	bool is_frozen;
	int failure; /* why a thread could not be sampled */
	bool any_sampled;
	uint64_t period_ns;
	uint64_t began_ns;
	uint64_t sampled_ns;
	uint64_t lost_ns;
} profile;

static void charge(const struct profiled_thread *thread, const struct location *where,
		   enum time_kind kind, uint64_t ns, bool is_sample)
{
	struct dump_profile_entry entry = where->entry;

	entry.cpu_ns = ns;
	profile_add(&entry);
	stacks_add(&where->stack, thread->off_cpu.tid, kind, ns, is_sample);
}

static enum time_kind kind_of(const struct sample *sample)
{
	if (!sample->in_kernel)
		return TIME_USER;
	return unwind_follows_system_call(sample->frame.pc) ? TIME_SYSTEM_CALL : TIME_PAGE_FAULT;
}

/* Kernel time with the same function on both sides of it is that function's. */
static void charge_gap(const struct profiled_thread *thread, const struct sample *sample,
		       const struct location *here, uint64_t ns)
{
	struct location there = { PROFILE_ENTRY_NOWHERE(PROFILE_ENTRY_CODE) };

	if (sample->follows_loss) {
		profile.lost_ns += ns;
		charge(thread, &there, TIME_USER, ns, false);
	} else if (thread->ring.sees_kernel) {
		charge(thread, here, kind_of(sample), ns, false);
	} else if (sample->fault_pc) {
		there.entry = profile_entry_at(sample->fault_pc);
		call_stack_at(&there.stack, sample->fault_pc);
		charge(thread, &there, TIME_PAGE_FAULT, ns, false);
	} else {
		/* Its stack stays unknown: the samples around it favour code that never leaves. */
		there.entry = dump_profile_entry_same_code(&here->entry, &thread->latest.entry)
				      ? here->entry
				      : PROFILE_ENTRY_NOWHERE(PROFILE_ENTRY_KERNEL);
		charge(thread, &there, TIME_KERNEL, ns, false);
	}
}

static void offer_snapshot(const struct profiled_thread *thread, const struct sample *sample)
{
#ifdef __x86_64__
	const struct location *here = &thread->latest;

	if (!sample->in_kernel && here->entry.kind == PROFILE_ENTRY_CODE && here->stack.depth > 0)
		stacks_offer_snapshot(here->stack.frames[0], thread->off_cpu.tid,
				      sample->registers);
#endif
}

/*
 * A sample stands for all CPU time since the last. If that is much more than a period, the ring
 * was full, or the samples between fell in the kernel, where most users may not look.
 */
static void take_sample(struct profiled_thread *thread, const struct sample *sample)
{
	struct location here = { profile_entry_of_frame(sample->frame, sample->in_kernel) };
	uint64_t ns = sample->clock_ns - MIN(thread->clock_ns, sample->clock_ns);
	uint64_t period_ns = thread->ring.period_ns;
	uint64_t gap_ns = ns > period_ns * 3 / 2 ? ns - period_ns : 0;

	call_stack_unwind(&here.stack, sample->frame, &thread->entrances);
	if (gap_ns)
		charge_gap(thread, sample, &here, gap_ns);
	charge(thread, &here, kind_of(sample), ns - gap_ns, true);
	profile.sampled_ns += ns;
	thread->clock_ns = sample->clock_ns;
	thread->latest = here;
	thread->was_sampled = true;
	offer_snapshot(thread, sample);
}

static void catch_up(struct profiled_thread *thread)
{
	struct sample sample;

	if (profile.is_frozen)
		return;
	while (ring_take(&thread->ring, &sample)) {
		sample.frame.pc = translator_program_address(sample.frame.pc);
		sample.fault_pc = translator_program_address(sample.fault_pc);
		take_sample(thread, &sample);
	}
	off_cpu_look(&thread->off_cpu, thread->was_sampled ? &thread->latest : NULL,
		     &thread->entrances);
}

/* A ring has no descriptor by which to change its period, so it is made anew. */
static void keep_period(struct profiled_thread *thread)
{
	if (!thread->ring.page || thread->ring.period_ns == profile.period_ns)
		return;
	ring_close(&thread->ring);
	thread->clock_ns = 0;
	if (ring_open(&thread->ring, thread->off_cpu.tid, profile.period_ns) == -ENOMEM)
		profile.failure = -ENOMEM;
}

/* A round costs as much as several samples, so they grow rarer as the window grows older. */
static uint64_t tick(void)
{
	uint64_t age_ns = clock_now() - profile.began_ns;
	uint64_t pause_ns = MIN(age_ns / 8, LONGEST_TICK_NS);
	struct profiled_thread *thread;

	profile.period_ns = ring_period_ns(age_ns);
	code_map_begin_round();
	for (thread = LIST_FIRST(&profile.threads); thread; thread = LIST_NEXT(thread, link)) {
		catch_up(thread);
		keep_period(thread);
		if (thread->ring.page)
			pause_ns = MIN(pause_ns, ring_capacity_ns(&thread->ring) / 2);
	}
	return MAX(pause_ns, PROFILE_TICK_NS);
}

static bool start(const struct plan *plan, const struct settings *settings)
{
	if (!settings->functions || plan->simulated_cache_bytes)
		return false;
	/* A forked child has its parent's list, but not the rings. */
	memset(&profile, 0, sizeof(profile));
	profile.period_ns = FINE_PERIOD_NS;
	stacks_start();
	profile.may_sample = profile_start() && !plan->events_refused;
	/* Where the probe was refused we must not even try: a seccomp filter may answer by killing
	 * the job. */
	if (plan->events_refused)
		profile.failure = -EPERM;
	return true;
}

static void open_thread(void *state, pid_t tid)
{
	struct profiled_thread *thread = state;
	int err;

	if (!profile.may_sample)
		return;
	err = ring_open(&thread->ring, tid, profile.period_ns);
	if (err < 0) {
		if (err != -ESRCH)
			profile.failure = err;
		return;
	}
	profile.any_sampled = true;
	thread->latest.entry = PROFILE_ENTRY_NOWHERE(PROFILE_ENTRY_CODE);
	off_cpu_begin(&thread->off_cpu, tid);
	LIST_INSERT_HEAD(&profile.threads, thread, link);
}

static void close_thread(void *state)
{
	struct profiled_thread *thread = state;

	if (!thread->off_cpu.tid)
		return;
	catch_up(thread);
	off_cpu_end(&thread->off_cpu);
	ring_close(&thread->ring);
	LIST_REMOVE(thread, link);
	thread->off_cpu.tid = 0;
}

static void begin(void)
{
	struct profiled_thread *thread;

	profile.is_frozen = false;
	profile.began_ns = clock_now();
	tick();
	profile_forget();
	stacks_forget();
	usage_begin();
	for (thread = LIST_FIRST(&profile.threads); thread; thread = LIST_NEXT(thread, link)) {
		thread->was_sampled = false;
		off_cpu_begin(&thread->off_cpu, thread->off_cpu.tid);
	}
	profile.sampled_ns = profile.lost_ns = 0;
}

static void end(void)
{
	tick();
	usage_update();
	profile.is_frozen = true;
}

static const char *explain_failure(int err)
{
	switch (err) {
	case -EACCES:
	case -EPERM:
	case -ENOSYS:
	case -ENOENT:
		return "perf_event_open is refused here; 'dramtally check' says why, and 'dramtally simulate' works without";
	case -ENOMEM:
		return "no more memory may be locked for samples; raise 'ulimit -l' or kernel.perf_event_mlock_kb";
	default:
		return strerror(-err);
	}
}

static void describe(struct totals *totals)
{
	const char *message = NULL;

	profile_describe(totals);
	stacks_describe(totals);
	if (!profile.is_frozen)
		usage_update();
	usage_describe(&totals->process->usage);
	if (profile.failure)
		message = arena_printf(totals->arena, "%s: %s.",
				       profile.any_sampled
					       ? "The profile by function lacks some threads"
					       : "There is no profile by function",
				       explain_failure(profile.failure));
	if (message)
		totals->add_note(totals, "functions_unavailable", message);
	if (profile.lost_ns > profile.sampled_ns / 100)
		totals->add_note(
			totals, "samples_lost",
			"Over 1% of the samples were lost, and their time is shown as [unknown code]; leave the job's CPUs less crowded, or raise 'ulimit -l'.");
}

static const struct source sampling = {
	.thread_state_size = sizeof(struct profiled_thread),
	.start = start,
	.open_thread = open_thread,
	.close_thread = close_thread,
	.tick = tick,
	.begin = begin,
	.end = end,
	.describe = describe,
};
DEFINE_SOURCE(sampling);
