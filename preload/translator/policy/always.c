/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The policy of "dramtally simulate": every thread runs traced code all the time, so the counts are
 * exact. A thread has a timer only while it is in code that cannot be translated, to get it back.
 */
#include <string.h>

#include "preload/common/base/macro.h"
#include "preload/translator/run/levels.h"
#include "preload/translator/run/library.h"
#include "preload/translator/run/syscalls.h"
#include "preload/translator/run/threads.h"
#include "preload/translator/run/traffic.h"

/* More CPU time than a new thread takes to reach translated code. */
#define BIRTH_NS NS_PER_MS

struct thread_state {
	struct translator_counts unread;
	bool has_escaped;
	uint64_t escaped_ns; /* on its CPU clock */
	uint64_t harvested[COUNTERS_MAX];
};

/* For the profile: what all threads have done in each counter's block. */
static struct block {
	uint64_t runs;
	uint64_t read_bytes;
	uint64_t write_bytes;
	bool has_changed;
	struct translator_profile_entry reported;
} blocks[COUNTERS_MAX];

static struct thread_state *state_of(struct translated_thread *thread)
{
	return (struct thread_state *)thread->policy_state;
}

static void add_untranslated_time(struct translated_thread *thread)
{
	struct thread_state *state = state_of(thread);
	uint64_t now_ns = state->has_escaped ? kernel_clock_ns(clock_of_thread(thread->tid)) : 0;

	if (now_ns <= state->escaped_ns)
		return;
	state->unread.untranslated_ns += now_ns - state->escaped_ns;
	state->escaped_ns = now_ns;
}

static void escaped(struct translated_thread *thread)
{
	struct thread_state *state = state_of(thread);

	if (state->has_escaped)
		return;
	state->has_escaped = true;
	state->escaped_ns = kernel_clock_ns(clock_of_thread(thread->tid));
	thread_set_ticking(thread, true);
}

static void entered(struct translated_thread *thread)
{
	add_untranslated_time(thread);
	state_of(thread)->has_escaped = false;
	thread_set_ticking(thread, false);
}

/* A native one was made unseen, as by a library's constructor, or is still on its way to born(). */
static void open_thread(struct translated_thread *thread)
{
	if (thread->mode != MODE_NATIVE)
		return;
	escaped(thread);
	state_of(thread)->escaped_ns += BIRTH_NS;
}

static void born(struct translated_thread *thread)
{
	thread->mode = MODE_TRACE;
	state_of(thread)->has_escaped = false;
	state_of(thread)->unread.untranslated_ns = 0;
}

static void tick(struct translated_thread *thread)
{
	thread->mode = MODE_TRACE;
}

static void add_traffic(struct translated_thread *thread, uint32_t counter, struct traffic traffic)
{
	uint64_t *values = state_of(thread)->unread.values;

	values[COUNTER_READ_BYTES] += traffic.read_bytes;
	values[COUNTER_WRITE_BYTES] += traffic.write_bytes;
	blocks[counter].read_bytes += traffic.read_bytes;
	blocks[counter].write_bytes += traffic.write_bytes;
	blocks[counter].has_changed = true;
	levels_add_l3_bytes(counter, traffic.inner_bytes);
}

/* The thread may be running, so its counters are only read. */
static void harvest(struct translated_thread *thread)
{
	struct thread_state *state = state_of(thread);
	const volatile uint64_t *counters = thread->context.counters;

	traffic_drain(thread);
	add_untranslated_time(thread);
	for (uint32_t i = 1, count = code_cache.counter_count; i < count; i++) {
		uint64_t runs = counters[i];

		if (!runs || !(runs -= state->harvested[i]))
			continue;
		state->harvested[i] += runs;
		blocks[i].runs += runs;
		blocks[i].has_changed = true;
		levels_add_runs(i, (double)runs);
		for (int kind = 0; kind < COUNTER_READ_BYTES; kind++)
			state->unread.values[kind] += runs * code_cache.counters[i].flops[kind];
	}
}

static void read_thread(struct translated_thread *thread, struct translator_counts *counts)
{
	harvest(thread);
	*counts = state_of(thread)->unread;
	counts->has_flops = counts->has_bytes = true;
	state_of(thread)->unread = (struct translator_counts){ 0 };
}

static void forget(void)
{
	FOR_EACH_THREAD(thread) {
		read_thread(thread, &(struct translator_counts){ 0 });
	}
	memset(blocks, 0, code_cache.counter_count * sizeof(*blocks));
	levels_forget();
}

/* It is called many times a second, and so also sets the pace of the windows. */
static void take_profile(void (*add)(const struct translator_profile_entry *entry))
{
	FOR_EACH_THREAD(thread) {
		harvest(thread);
		levels_open_window(thread);
	}
	levels_update();
	for (uint32_t i = 1; i < code_cache.counter_count; i++) {
		const struct counter *counter = &code_cache.counters[i];
		struct block *block = &blocks[i];
		struct translator_profile_entry now;

		if (!block->has_changed)
			continue;
		now = (struct translator_profile_entry){
			{ counter->pc, block->runs * counter_flops(counter), block->read_bytes,
			  block->write_bytes }
		};
		levels_describe(i, (double)block->runs, 0, &now);
		report_change(&block->reported, &now, add);
		block->has_changed = false;
	}
}

const struct policy always_policy = {
	.thread_state_size = sizeof(struct thread_state),
	.open_thread = open_thread,
	.tick = tick,
	.born = born,
	.entered = entered,
	.escaped = escaped,
	.add_traffic = add_traffic,
	.read_thread = read_thread,
	.forget = forget,
	.take_profile = take_profile,
};
