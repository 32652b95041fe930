/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/threads/thread_list.h"

#include <string.h>

#include "preload/common/base/clock.h"
#include "preload/lib/os/guest.h"

#define ENDED_THREADS_APART_MAX 256

/* Opening counters takes longer than a short-lived thread works, so after many we stop. */
#define SHORT_LIFE_NS (10 * NS_PER_MS)
#define SHORT_LIVES_MAX 1000

void thread_list_init(struct thread_list *thread_list, const struct plan *plan,
		      const struct settings *settings, struct arena *arena)
{
	struct counter_context *context = &thread_list->context;

	context->plan = plan;
	context->arena = arena;
	placement_init(&context->placement, plan, arena);
	counter_context_new_counts(context, &thread_list->pool.counts);
	FOR_EACH(source, sources_first(), MIN(sources_count(), SOURCES_MAX)) {
		if ((*source)->start(plan, settings))
			context->sources[context->source_count++] = *source;
	}
	thread_list->opens_at_birth = context->source_count > 0;
}

static void add_to_pool(struct dump_thread *pool, const struct dump_thread *record)
{
	pool->role = pool->threads && pool->role != record->role ? THREAD_OTHER : record->role;
	pool->socket = pool->threads && pool->socket != record->socket ? -1 : record->socket;
	pool->cpu = -1;
	pool->threads++;
	pool->lifetime_ns += record->lifetime_ns;
	pool->cpu_ns += record->cpu_ns;
	pool->mpi_ns += record->mpi_ns;
	pool->parallel_ns += record->parallel_ns;
	pool->wait_ns += record->wait_ns;
	pool->serial_mpi_ns += record->serial_mpi_ns;
	dump_counts_add(&pool->counts, &record->counts);
}

static void keep_record(struct thread_list *thread_list, const struct dump_thread *record,
			size_t apart_max)
{
	struct arena *arena = thread_list->context.arena;
	struct dump_thread kept = *record, *past = NULL;

	if (thread_list->past_count < apart_max &&
	    counter_context_new_counts(&thread_list->context, &kept.counts) == 0)
		past = arena_make_room(arena, thread_list->past, thread_list->past_count,
				       sizeof(*past));
	if (!past) {
		add_to_pool(&thread_list->pool, record);
		return;
	}
	dump_counts_add(&kept.counts, &record->counts);
	kept.affinity = arena_strndup(arena, record->affinity, AFFINITY_TEXT_MAX);
	past[thread_list->past_count++] = kept;
	thread_list->past = past;
}

static void close_counters(struct thread_list *thread_list, struct thread_counters *counters,
			   uint64_t end_ns, size_t apart_max)
{
	thread_counters_settle(counters);
	thread_counters_close(counters);
	if (!thread_list->window_begin_ns)
		return;
	keep_record(thread_list,
		    thread_counters_record(counters, thread_list->window_begin_ns, end_ns),
		    apart_max);
	if (counters->record.cpu_ns < SHORT_LIFE_NS &&
	    ++thread_list->short_lived_count == SHORT_LIVES_MAX)
		thread_list->opens_at_birth = false;
}

/* Before the plan and after the window nothing is counted, but ended threads' slots are still
 * freed. */
static void attach_counters(struct thread_list *thread_list, struct thread_slot *slot,
			    bool is_alive)
{
	if (!slot->counters && thread_list->context.plan && !thread_list->is_frozen)
		slot->counters = thread_counters_new(&thread_list->context, slot);
	if (slot->counters && slot->counters->state == COUNTERS_UNUSED)
		thread_counters_attach(slot->counters, is_alive && thread_list->opens_at_birth);
}

/* Returns whether the slot has open counters. */
static bool sweep_slot(struct thread_list *thread_list, struct thread_slot *slot,
		       bool look_for_vanished)
{
	enum slot_state state = slot->state;
	bool is_gone;

	if (state != SLOT_LIVE && state != SLOT_ENDED)
		return false;
	attach_counters(thread_list, slot, state == SLOT_LIVE);
	is_gone = (state == SLOT_ENDED || look_for_vanished) && !thread_exists(slot->thread.tid);
	if (thread_counters_are_open(slot->counters) && (state == SLOT_ENDED || is_gone))
		close_counters(thread_list, slot->counters, clock_now(), ENDED_THREADS_APART_MAX);
	/* Until it is gone, a thread may still run other destructors, which may use its records. */
	if (!is_gone)
		return thread_counters_are_open(slot->counters);
	RECORDERS_CALL(retire_thread, &slot->thread);
	if (slot->counters)
		slot->counters->state = COUNTERS_UNUSED;
	slot->state = SLOT_FREE;
	return false;
}

void thread_list_sweep(struct thread_list *thread_list)
{
	FOR_EACH_SLOT(slot)
		sweep_slot(thread_list, slot, false);
}

uint64_t thread_list_begin(struct thread_list *thread_list)
{
	thread_list->window_begin_ns = 0;
	FOR_EACH_SLOT(slot) {
		if (!sweep_slot(thread_list, slot, true))
			continue;
		thread_counters_settle(slot->counters);
		thread_counters_clear(slot->counters);
	}
	thread_list->past_count = 0;
	thread_list->pool = (struct dump_thread){ .counts = thread_list->pool.counts };
	dump_counts_clear(&thread_list->pool.counts);
	placement_begin(&thread_list->context.placement);
	SOURCES_CALL(&thread_list->context, begin);
	RECORDERS_CALL(begin);
	thread_list->quick_tick_at_ns = 0;
	memset(thread_list->pauses, 0, sizeof(thread_list->pauses));
	return thread_list->window_begin_ns = clock_now();
}

void thread_list_tick(struct thread_list *thread_list)
{
	FOR_EACH_SLOT(slot) {
		if (!sweep_slot(thread_list, slot, true))
			continue;
		thread_counters_locate(slot->counters);
		thread_counters_read(slot->counters);
	}
}

/* A source that is past the middle of its pause is called along with the one that is due. */
uint64_t thread_list_quick_tick(struct thread_list *thread_list)
{
	uint64_t next_ns = UINT64_MAX;

	if (clock_now() < thread_list->quick_tick_at_ns)
		return thread_list->quick_tick_at_ns;
	for (size_t i = 0; i < thread_list->context.source_count; i++) {
		const struct source *source = thread_list->context.sources[i];
		struct source_pause *pause = &thread_list->pauses[i];

		if (!source->tick)
			continue;
		if (clock_now() - pause->began_ns >= pause->length_ns / 2) {
			pause->length_ns = source->tick();
			pause->began_ns = clock_now();
		}
		if (pause->length_ns != UINT64_MAX)
			next_ns = MIN(next_ns, pause->began_ns + pause->length_ns);
		else
			pause->length_ns = 0;
	}
	return thread_list->quick_tick_at_ns = next_ns == UINT64_MAX ? 0 : next_ns;
}

void thread_list_end(struct thread_list *thread_list, uint64_t end_ns)
{
	FOR_EACH_SLOT(slot)
		if (sweep_slot(thread_list, slot, true))
			close_counters(thread_list, slot->counters, end_ns, DUMP_THREADS_MAX - 1);
	SOURCES_CALL(&thread_list->context, end);
	RECORDERS_CALL(end);
	thread_list_close(thread_list);
}

void thread_list_close(struct thread_list *thread_list)
{
	thread_list->is_frozen = true;
	thread_list->opens_at_birth = false;
	FOR_EACH_SLOT(slot) {
		if (slot->counters)
			thread_counters_close(slot->counters);
		slot->counters = NULL;
	}
}

void thread_list_sum(const struct thread_list *thread_list, struct dump_counts *sum)
{
	FOR_EACH_SLOT(slot)
		if (thread_counters_are_open(slot->counters))
			dump_counts_add(sum, &slot->counters->record.counts);
	FOR_EACH(record, thread_list->past, thread_list->past_count)
		dump_counts_add(sum, &record->counts);
	dump_counts_add(sum, &thread_list->pool.counts);
}

void thread_list_read(struct thread_list *thread_list, const struct thread *only,
		      struct dump_counts *sum)
{
	FOR_EACH_SLOT(slot) {
		if ((only && only != &slot->thread) || !thread_counters_are_open(slot->counters))
			continue;
		thread_counters_read(slot->counters);
		if (only)
			dump_counts_add(sum, &slot->counters->record.counts);
	}
	if (!only)
		thread_list_sum(thread_list, sum);
}

uint64_t thread_list_main_mpi_ns(void)
{
	struct dump_thread record = { 0 };

	FOR_EACH_SLOT(slot)
		if (slot->state == SLOT_LIVE && slot->thread.role == THREAD_MAIN)
			RECORDERS_CALL(describe_thread, &slot->thread, &record);
	return record.mpi_ns;
}

static int compare_threads(const void *left, const void *right)
{
	const struct dump_thread *a = left, *b = right;

	if ((a->role == THREAD_MAIN) != (b->role == THREAD_MAIN))
		return a->role == THREAD_MAIN ? -1 : 1;
	return (a->tid > b->tid) - (a->tid < b->tid);
}

/* A reader would refuse the whole record if it had more threads than the format allows. */
static size_t add_pool(const struct thread_list *thread_list, struct dump_thread *threads,
		       size_t count, struct arena *arena)
{
	const struct dump_counts *pooled = &thread_list->pool.counts;
	struct dump_thread pool = thread_list->pool;

	if (dump_counts_init(&pool.counts, pooled->value_count, pooled->schedule_count, arena) < 0)
		return 0;
	dump_counts_add(&pool.counts, pooled);
	while (count >= DUMP_THREADS_MAX)
		add_to_pool(&pool, &threads[--count]);
	if (pool.threads)
		threads[count++] = pool;
	return count;
}

void thread_list_describe(struct thread_list *thread_list, struct totals *totals, uint64_t now_ns)
{
	struct dump_process *process = totals->process;
	size_t room = thread_list->past_count + 1, count = 0;
	struct dump_thread *threads;

	FOR_EACH_SLOT(slot)
		room += thread_counters_are_open(slot->counters);
	threads = ARENA_NEW(totals->arena, struct dump_thread, room);
	if (!threads)
		return;
	FOR_EACH_SLOT(slot)
		if (thread_counters_are_open(slot->counters))
			threads[count++] = *thread_counters_record(
				slot->counters, thread_list->window_begin_ns, now_ns);
	FOR_EACH(record, thread_list->past, thread_list->past_count)
		threads[count++] = *record;
	qsort(threads, count, sizeof(*threads), compare_threads);

	process->threads = threads;
	process->thread_count = add_pool(thread_list, threads, count, totals->arena);
	process->socket_cpu_ns = thread_list->context.placement.socket_cpu_ns;
	process->socket_count = thread_list->context.placement.socket_count;
	SOURCES_CALL(&thread_list->context, describe, totals);
}
