/* SPDX-License-Identifier: BSD-3-Clause */
#include "mpi/recorder.h"

#include "mpi/handles.h"

static struct mpi_thread *_Atomic threads;
bool mpi_records_sites;
atomic_bool mpi_bytes_were_lost;

/* The rest is the sampler's. A thread's tallies run on when its record passes to another. */
static bool window_closed;
static struct call_total {
	uint64_t count, count_before;
	uint64_t bytes, bytes_before;
	uint64_t ticks;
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

/* A thread's tallies are those of the functions, and then those of its sites. NULL after the last.
 */
static struct call_tally *tally_at(struct mpi_thread *thread, size_t index)
{
	if (index < CALL_COUNT)
		return &thread->calls[index];
	index -= CALL_COUNT;
	return index < thread->sites.count ? &thread->sites.met[index]->tally : NULL;
}

static enum mpi_call_id function_at(const struct mpi_thread *thread, size_t index)
{
	return index < CALL_COUNT ? index
				  : call_site_function(thread->sites.met[index - CALL_COUNT]);
}

void mpi_thread_stop_clocks(struct mpi_thread *thread)
{
	uint64_t now = ticks_now();
	struct call_tally *tally;

	for (size_t i = 0; (tally = tally_at(thread, i)); i++) {
		stopwatch_stop(&tally->time[false], now);
		stopwatch_stop(&tally->time[true], now);
	}
}

void mpi_retire_sites(const struct image *image)
{
	for (struct mpi_thread *thread = threads; thread; thread = thread->next)
		call_sites_retire(&thread->sites, image);
}

void mpi_uncache_type(word handle)
{
	for (struct mpi_thread *thread = threads; thread; thread = thread->next) {
		struct cached_type *cached = mpi_cached_type(thread, handle);

		if (cached->handle == handle)
			cached->handle = 0;
	}
}

static uint64_t ticks_of_thread(struct mpi_thread *thread, bool parallel, uint64_t now)
{
	const struct call_tally *tally;
	uint64_t ticks = 0;

	for (size_t i = 0; (tally = tally_at(thread, i)); i++)
		ticks += stopwatch_read(&tally->time[parallel], now);
	return ticks;
}

static void reset_thread(struct mpi_thread *thread, uint64_t now)
{
	window_time_reset(&thread->time[false], ticks_of_thread(thread, false, now));
	window_time_reset(&thread->time[true], ticks_of_thread(thread, true, now));
}

static void sum_threads(uint64_t now)
{
	const struct call_tally *tally;

	FOR_EACH(total, totals_of_call, CALL_COUNT)
		total->count = total->bytes = total->ticks = 0;
	for (struct mpi_thread *thread = threads; thread; thread = thread->next) {
		for (size_t i = 0; (tally = tally_at(thread, i)); i++) {
			struct call_total *total = &totals_of_call[function_at(thread, i)];

			total->count += PEEK(tally->count);
			total->bytes += PEEK(tally->bytes);
			total->ticks += call_tally_ticks(tally, now);
		}
	}
}

static void update_calls(struct instant now, bool from_now_on)
{
	sum_threads(now.ticks);
	FOR_EACH(total, totals_of_call, CALL_COUNT) {
		if (from_now_on) {
			total->count_before = total->count;
			total->bytes_before = total->bytes;
			window_time_reset(&total->time, total->ticks);
		}
		total->count -= total->count_before;
		total->bytes -= total->bytes_before;
		window_time_update(&total->time, total->ticks, now);
	}
}

static void begin(void)
{
	struct instant now = ticks_instant();

	window_closed = false;
	update_calls(now, true);
	for (struct mpi_thread *thread = threads; thread; thread = thread->next) {
		reset_thread(thread, now.ticks);
		call_sites_begin(&thread->sites, now.ticks);
	}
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

/* Threads may add sites meanwhile, which are left for the next time. */
static void describe_sites(struct totals *totals)
{
	struct dump_process *process = totals->process;
	struct mpi_thread *first = threads;
	size_t room = 0;

	for (const struct mpi_thread *thread = first; thread; thread = thread->next)
		room += thread->sites.count;
	room = MIN(room, DUMP_CALL_SITES_MAX);
	process->call_site_count = 0;
	process->call_sites = ARENA_NEW(totals->arena, struct dump_call_site, room);
	for (struct mpi_thread *thread = first; process->call_sites && thread;
	     thread = thread->next) {
		size_t count = thread->sites.count;

		call_sites_describe(&thread->sites, MIN(count, room - process->call_site_count),
				    totals);
	}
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
	describe_sites(totals);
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
