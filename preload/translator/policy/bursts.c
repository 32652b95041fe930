/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The policy of "--estimate": when each thread runs translated code. A thread has a timer on its
 * own CPU time, and each tick chooses what it runs until the next: native, counting or tracing
 * code.
 *
 * Threads and ranks wait for each other, so one that is slowed slows all. Therefore bursts fall on
 * instants of the wall clock, which all of them share, and each delay is paid only once.
 *
 * A tracing burst is the whole process's, since its threads share the cache model. It first warms
 * the model, which is out of date, and then measures. The time for warming is set by earlier
 * bursts: to start measuring just as the model fills would favour the phases that fill it.
 */
#include "preload/common/base/macro.h"
#include "preload/translator/policy/estimates.h"
#include "preload/translator/policy/ratios.h"
#include "preload/translator/run/levels.h"
#include "preload/translator/run/library.h"
#include "preload/translator/run/syscalls.h"
#include "preload/translator/run/threads.h"
#include "preload/translator/run/traffic.h"

/* The shares of the run's time that may be lost. A short run needs more bursts for its time. */
#define EARLY_BUDGET 0.03
#define LATER_BUDGET 0.02
#define LEAST_BUDGET 0.015
#define EARLY_NS (10 * NS_PER_SECOND)

#define COUNTING_SLOT_NS (4 * NS_PER_MS)
#define COUNTING_SHARE_MIN 0.04
#define COUNTING_SHARE_MAX 0.25
#define COUNTING_LOSS_MIN 0.02
/* The native code after a burst is slower too, until caches and predictors know it again. */
#define COUNTING_LOSS_MARGIN 1.6
/* FLOPs settle sooner than bytes, so later on tracing gets more. */
#define EARLY_COUNTING_PART 0.7
#define LATER_COUNTING_PART 0.4

#define FIRST_TRACE_NS (20 * NS_PER_MS)
#define WARMING_MAX_NS (100 * NS_PER_MS)
#define MEASURING_MIN_NS (12 * NS_PER_MS)
#define TICKS_FOR_A_WINDOW 4
/* What probes cost at least, beyond the loss of counting. */
#define PROBING_LOSS_MIN 0.22

/* What a visit to the gate takes beyond what can be timed in it. */
#define GATE_NS 2000

/* While it starts, a process traces only if translating has taken no more than these allow. */
#define TRANSLATING_AT_FIRST_NS (15 * NS_PER_MS)
#define TRANSLATING_SHARE 0.03
#define STARTING_NS NS_PER_SECOND

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

struct thread_state {
	uint64_t since_ns;    /* on its CPU clock: the time before has been accounted */
	uint64_t progress_ns; /* trace.progress_ns at its last tick */
	bool has_escaped;
	struct burst_time burst;
	uint64_t translating_ns;
	uint32_t traced_ticks;
	int batch; /* of the tracing burst that it is in */
	struct estimate estimate;
};

static struct {
	/* The process's own clock: it runs as fast as its busiest thread's CPU time. */
	uint64_t progress_ns;
	bool is_on;
	int batch;
	uint32_t bursts;
	uint64_t began_ns;
	uint64_t filled_after_ns; /* 0 until the model is up to date */
	uint64_t warming_ns;
	uint64_t ends_ns;
	uint64_t next_ns;      /* the next burst waits for this */
	uint64_t next_wall_ns; /* and for this */
	uint64_t translating_ns;
	/* For the speed of traced code. */
	double work;
	double inside_ns;
} trace;

static struct thread_state *state_of(struct translated_thread *thread)
{
	return (struct thread_state *)thread->policy_state;
}

static void account_time(struct translated_thread *thread)
{
	struct thread_state *state = state_of(thread);
	uint64_t now_ns = kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID), ns = now_ns - state->since_ns;

	state->since_ns = now_ns;
	state->progress_ns += ns;
	if (thread->mode == MODE_NATIVE)
		state->estimate.native_ns[stratum_of(ns)] += ns;
	else if (state->has_escaped)
		state->burst.outside_ns += ns;
	else
		state->burst.inside_ns += ns;
}

static void entered(struct translated_thread *thread)
{
	if (state_of(thread)->has_escaped)
		account_time(thread);
	state_of(thread)->has_escaped = false;
}

static void escaped(struct translated_thread *thread)
{
	account_time(thread);
	state_of(thread)->has_escaped = true;
}

static void translated(struct translated_thread *thread, uint64_t ns)
{
	ns += GATE_NS;
	state_of(thread)->translating_ns += ns;
	trace.translating_ns += ns;
}

static void end_burst(struct translated_thread *thread)
{
	struct thread_state *state = state_of(thread);
	struct burst_time time = state->burst;

	time.inside_ns -= MIN(time.inside_ns, state->translating_ns);
	if (thread->mode == MODE_COUNT) {
		estimate_add_counting(&state->estimate, thread->context.counters, time);
	} else if (thread->mode == MODE_TRACE) {
		traffic_drain(thread);
		levels_close_window(thread);
		trace.work += estimate_add_tracing(&state->estimate, thread->context.counters, time,
						   state->batch);
		trace.inside_ns += (double)time.inside_ns;
		if (!trace.is_on)
			ratios_update();
	}
	state->burst = (struct burst_time){ 0 };
	state->translating_ns = 0;
}

/* Early on, a large program spends much of it on translating. */
static double budget(void)
{
	if (trace.progress_ns >= EARLY_NS)
		return LATER_BUDGET;
	return MAX(EARLY_BUDGET - (double)trace.translating_ns / EARLY_NS, LEAST_BUDGET);
}

static double counting_part(void)
{
	return trace.progress_ns < EARLY_NS ? EARLY_COUNTING_PART : LATER_COUNTING_PART;
}

static double counting_loss(const struct estimate *estimate)
{
	return MAX(COUNTING_LOSS_MARGIN * estimate->added_ns / MAX(estimate->counting_ns, 1),
		   COUNTING_LOSS_MIN);
}

/* Of the time. The cheaper counting is, the more of it; tracing gets what it leaves of the budget.
 */
static double counting_share(const struct estimate *estimate)
{
	double share = counting_part() * budget() / counting_loss(estimate);

	return MIN(MAX(share, COUNTING_SHARE_MIN), COUNTING_SHARE_MAX);
}

static double tracing_budget(const struct estimate *estimate)
{
	return MAX(budget() - counting_share(estimate) * counting_loss(estimate),
		   (1 - counting_part()) * budget());
}

/* The part of the traced time that is lost, from the work done in a second with and without. */
static double tracing_loss(const struct estimate *estimate)
{
	double loss = 0.5;

	if (estimate->work > 0 && trace.inside_ns > 0)
		loss = 1 - trace.work / trace.inside_ns * (double)estimate->accounted_ns /
				   estimate->work;
	return MAX(loss, counting_loss(estimate) + PROBING_LOSS_MIN);
}

/*
 * Periods come from a short list, and the instant within a period from a hash, so that ranks that
 * are alike choose the same one, and yet no rhythm of the program's is met in the same phase each
 * time.
 */
static void schedule_trace(const struct estimate *estimate, uint64_t wall_ns)
{
	double wanted_ns = (double)(trace.progress_ns - trace.began_ns) * tracing_loss(estimate) /
			   tracing_budget(estimate);
	uint64_t period_ns = 64 * NS_PER_MS, number;

	while ((double)period_ns * 1.2 < wanted_ns)
		period_ns += period_ns * 2 / 5;
	number = (wall_ns + period_ns / 4) / period_ns + 1;
	trace.next_wall_ns = number * period_ns + (number * GOLDEN_RATIO >> 16) % (period_ns / 2);
	trace.next_wall_ns -= period_ns / 4;
	/* A process that often sleeps or waits for a CPU must not be traced more for that. */
	trace.next_ns = MAX(trace.next_ns + period_ns / 8 * 7, trace.progress_ns + period_ns / 4);
}

static void begin_trace(void)
{
	trace.is_on = true;
	trace.batch = BATCH_WARMING;
	trace.began_ns = trace.progress_ns;
	trace.filled_after_ns = 0;
	sampled_cache_mark(&cache_model);
}

static void follow_warming(void)
{
	uint64_t age_ns = trace.progress_ns - trace.began_ns;
	/* Some sets take longer to fill than others. */
	bool is_full = cache_model.lines_touched >= sampled_cache_capacity(&cache_model) * 9 / 8;

	if (!trace.filled_after_ns && (is_full || age_ns >= WARMING_MAX_NS))
		trace.filled_after_ns = age_ns;
	if (!trace.filled_after_ns || age_ns < trace.warming_ns)
		return;
	trace.batch = (int)(trace.bursts++ % BATCHES);
	trace.ends_ns = trace.progress_ns + MAX(trace.warming_ns ?: age_ns, MEASURING_MIN_NS);
	trace.warming_ns =
		MAX(trace.filled_after_ns, trace.bursts > 2 ? trace.warming_ns / 8 * 7 : 0);
}

/* A program's start runs much code once. To trace that would take long, and tell nothing. */
static bool has_translated_too_much(void)
{
	return trace.progress_ns < STARTING_NS &&
	       (double)trace.translating_ns >
		       TRANSLATING_AT_FIRST_NS + TRANSLATING_SHARE * (double)trace.progress_ns;
}

static void advance_trace(struct translated_thread *thread, uint64_t wall_ns)
{
	struct thread_state *state = state_of(thread);

	state->progress_ns = trace.progress_ns = MAX(trace.progress_ns, state->progress_ns);
	if (!cache_model.period_lines)
		return;
	if (!trace.is_on) {
		if (trace.progress_ns >= trace.next_ns && wall_ns >= trace.next_wall_ns &&
		    !has_translated_too_much())
			begin_trace();
	} else if (trace.batch == BATCH_WARMING && has_translated_too_much()) {
		trace.is_on = false;
		trace.next_ns = MIN(trace.progress_ns * 2, STARTING_NS);
	} else if (trace.batch == BATCH_WARMING) {
		traffic_drain(thread);
		follow_warming();
	} else if (trace.progress_ns >= trace.ends_ns) {
		trace.is_on = false;
		schedule_trace(&state->estimate, wall_ns);
	}
}

/*
 * Multiples of the golden ratio spread the slots evenly, and those of a thread with a smaller share
 * are among those of one with a larger.
 */
static bool should_count(const struct estimate *estimate, uint64_t wall_ns)
{
	uint32_t lot = wall_ns / COUNTING_SLOT_NS * GOLDEN_RATIO >> 32;

	return estimate->bursts == 0 || lot < counting_share(estimate) * 0x1p32;
}

static void tick(struct translated_thread *thread)
{
	struct thread_state *state = state_of(thread);
	uint64_t wall_ns = kernel_clock_ns(CLOCK_REALTIME);
	enum mode mode;

	if (!thread->is_open) {
		thread->mode = MODE_NATIVE;
		thread_set_ticking(thread, false);
		return;
	}
	account_time(thread);
	advance_trace(thread, wall_ns);
	if (trace.is_on && state->estimate.bursts > 0)
		mode = MODE_TRACE;
	else
		mode = should_count(&state->estimate, wall_ns) ? MODE_COUNT : MODE_NATIVE;

	if (mode != thread->mode || mode == MODE_COUNT ||
	    (mode == MODE_TRACE && state->batch != trace.batch)) {
		end_burst(thread);
		state->since_ns = kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	}
	if (mode == MODE_TRACE && state->traced_ticks++ % TICKS_FOR_A_WINDOW == 0)
		levels_open_window(thread);
	thread->mode = mode;
	state->batch = trace.batch;
	state->has_escaped = false;
}

static void add_traffic(struct translated_thread *thread, uint32_t counter, struct traffic traffic)
{
	struct thread_state *state = state_of(thread);

	ratios_add_traffic(code_cache.counters[counter].region, state->batch, traffic);
	if (state->batch != BATCH_WARMING)
		levels_add_l3_bytes(counter, traffic.inner_bytes);
	state->estimate.cold.read_bytes += traffic.read_bytes;
	state->estimate.cold.write_bytes += traffic.write_bytes;
}

/* A burst that is under way goes on, and its earlier part then counts too. That is a few ms. */
static void start_afresh(struct translated_thread *thread)
{
	struct thread_state *state = state_of(thread);

	if (thread->mode == MODE_NATIVE)
		state->since_ns = kernel_clock_ns(clock_of_thread(thread->tid));
	state->progress_ns = trace.progress_ns;
	estimate_forget(&state->estimate);
}

static void open_thread(struct translated_thread *thread)
{
	start_afresh(thread);
	thread_set_ticking(thread, true);
}

static void read_thread(struct translated_thread *thread, struct translator_counts *counts)
{
	struct thread_state *state = state_of(thread);
	uint64_t now_ns = MAX(kernel_clock_ns(clock_of_thread(thread->tid)), state->since_ns);

	ratios_refresh();
	estimate_read(&state->estimate,
		      now_ns - state->since_ns + state->burst.inside_ns + state->burst.outside_ns,
		      counts);
}

static void forget(void)
{
	trace = (__typeof__(trace)){ .next_ns = FIRST_TRACE_NS };
	estimates_forget();
	FOR_EACH_THREAD(thread) {
		start_afresh(thread);
	}
}

const struct policy bursts_policy = {
	.is_estimate = true,
	.thread_state_size = sizeof(struct thread_state),
	.open_thread = open_thread,
	.tick = tick,
	.entered = entered,
	.escaped = escaped,
	.translated = translated,
	.add_traffic = add_traffic,
	.read_thread = read_thread,
	.forget = forget,
	.take_profile = estimates_take_profile,
};
