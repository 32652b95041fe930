/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/recorder.h"

#include "mpi/handles.h"

static struct mpi_thread *_Atomic threads;
atomic_bool mpi_bytes_were_lost;

/* The rest is the sampler's. A thread's tallies run on when its record passes to another. */
static bool window_closed;
static struct call_total {
	uint64_t count, count_before;
	uint64_t bytes, bytes_before;
	struct window_time time;
} totals_of_call[CALL_COUNT];

struct mpi_thread *mpi_thread_find(void)
{
	struct thread *owner = recorded_thread();
	struct mpi_thread *thread = owner ? owner->records[RECORDER_MPI] : NULL;

	if (!owner || thread)
		return thread;
	thread = alloc_forever(sizeof(*thread));
	if (!thread)
		return NULL;
	LIST_PUSH(threads, thread);
	owner->records[RECORDER_MPI] = thread;
	return thread;
}

void mpi_thread_stop_clocks(struct mpi_thread *thread)
{
	uint64_t now = ticks_now();

	FOR_EACH(call, thread->calls, CALL_COUNT) {
		stopwatch_stop(&call->time[false], now);
		stopwatch_stop(&call->time[true], now);
	}
}

void mpi_uncache_type(word handle)
{
	for (struct mpi_thread *thread = threads; thread; thread = thread->next) {
		struct cached_type *cached = mpi_cached_type(thread, handle);

		if (cached->handle == handle)
			cached->handle = 0;
	}
}

static uint64_t ticks_of_thread(const struct mpi_thread *thread, bool parallel, uint64_t now)
{
	uint64_t ticks = 0;

	FOR_EACH(call, thread->calls, CALL_COUNT)
		ticks += stopwatch_read(&call->time[parallel], now);
	return ticks;
}

static void reset_thread(struct mpi_thread *thread, uint64_t now)
{
	window_time_reset(&thread->time[false], ticks_of_thread(thread, false, now));
	window_time_reset(&thread->time[true], ticks_of_thread(thread, true, now));
}

static void update_call(enum mpi_call_id id, struct instant now, bool from_now_on)
{
	struct call_total *total = &totals_of_call[id];
	uint64_t count = 0, bytes = 0, ticks = 0;

	for (const struct mpi_thread *thread = threads; thread; thread = thread->next) {
		const struct call_tally *call = &thread->calls[id];

		count += PEEK(call->count);
		bytes += PEEK(call->bytes);
		ticks += stopwatch_read(&call->time[false], now.ticks) +
			 stopwatch_read(&call->time[true], now.ticks);
	}
	if (from_now_on) {
		total->count_before = count;
		total->bytes_before = bytes;
		window_time_reset(&total->time, ticks);
	}
	total->count = count - total->count_before;
	total->bytes = bytes - total->bytes_before;
	window_time_update(&total->time, ticks, now);
}

static void update_calls(struct instant now, bool from_now_on)
{
	for (int id = 0; id < CALL_COUNT; id++)
		update_call(id, now, from_now_on);
}

static void begin(void)
{
	struct instant now = ticks_instant();

	window_closed = false;
	update_calls(now, true);
	for (struct mpi_thread *thread = threads; thread; thread = thread->next)
		reset_thread(thread, now.ticks);
}

static void end(void)
{
	update_calls(ticks_instant(), false);
	window_closed = true;
}

static void describe_thread(const struct thread *owner, struct dump_thread *record)
{
	struct mpi_thread *thread = owner->records[RECORDER_MPI];
	struct instant now;

	if (!thread)
		return;
	now = ticks_instant();
	window_time_update(&thread->time[false], ticks_of_thread(thread, false, now.ticks), now);
	window_time_update(&thread->time[true], ticks_of_thread(thread, true, now.ticks), now);
	record->serial_mpi_ns = thread->time[false].ns;
	record->mpi_ns = thread->time[false].ns + thread->time[true].ns;
}

static void retire_thread(struct thread *owner)
{
	struct mpi_thread *thread = owner->records[RECORDER_MPI];

	if (!thread)
		return;
	mpi_thread_stop_clocks(thread); /* it may have been cancelled within a call */
	reset_thread(thread, ticks_now());
}

static void describe(struct totals *totals)
{
	struct dump_process *process = totals->process;
	size_t used = 0;

	if (!window_closed)
		update_calls(ticks_instant(), false);
	FOR_EACH(total, totals_of_call, CALL_COUNT)
		used += total->count > 0;
	process->mpi_bytes_known &= !mpi_bytes_were_lost;
	process->call_count = 0;
	process->calls = ARENA_NEW(totals->arena, struct dump_call, used);
	for (int id = 0; process->calls && id < CALL_COUNT; id++) {
		const struct call_total *total = &totals_of_call[id];

		if (total->count == 0)
			continue;
		process->calls[process->call_count++] = (struct dump_call){
			.name = mpi_name(mpi_calls[id].profiling_name),
			.count = total->count,
			.time_ns = total->time.ns,
			.bytes = total->bytes,
			.collective = mpi_calls[id].flags & CALL_COLLECTIVE,
		};
	}
}

static void forked(void)
{
	handles_forked();
	for (struct mpi_thread *thread = threads; thread; thread = thread->next)
		mpi_thread_stop_clocks(thread);
}

const struct recorder mpi_recorder = {
	.begin = begin,
	.end = end,
	.describe_thread = describe_thread,
	.retire_thread = retire_thread,
	.describe = describe,
	.forked = forked,
};
