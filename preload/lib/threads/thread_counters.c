/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/threads/thread_counters.h"

#include <string.h>

#include "preload/common/base/clock.h"
#include "preload/common/counters/group.h"

#define SOCKET_NOT_SEEN (-2)

/* As SOURCES_CALL, with each source's state for this thread. */
#define THREAD_SOURCES_CALL(counters, function, ...)                      \
	for (size_t i_ = 0; i_ < (counters)->context->source_count; i_++) \
		if ((counters)->context->sources[i_]->function)           \
	(counters)->context->sources[i_]->function((counters)->source_states[i_], ##__VA_ARGS__)

int counter_context_new_counts(const struct counter_context *context, struct dump_counts *counts)
{
	return dump_counts_init(counts, context->plan->thread_event_count,
				context->plan->group_count, context->arena);
}

struct thread_counters *thread_counters_new(struct counter_context *context,
					    struct thread_slot *slot)
{
	struct thread_counters *counters = ARENA_NEW(context->arena, struct thread_counters, 1);

	if (!counters || counter_context_new_counts(context, &counters->record.counts) < 0)
		return NULL;
	for (size_t i = 0; i < context->source_count; i++) {
		counters->source_states[i] =
			arena_alloc(context->arena, context->sources[i]->thread_state_size, 1);
		if (!counters->source_states[i])
			return NULL;
	}
	counters->context = context;
	counters->slot = slot;
	return counters;
}

void thread_counters_clear(struct thread_counters *counters)
{
	counters->record = (struct dump_thread){ .affinity = counters->affinity,
						 .cpu = -1,
						 .socket = -1,
						 .counts = counters->record.counts };
	dump_counts_clear(&counters->record.counts);
	counters->affinity[0] = '\0';
	counters->socket = SOCKET_NOT_SEEN;
}

static void open_counters(struct thread_counters *counters)
{
	const struct counter_context *context = counters->context;

	for (size_t i = 0; i < context->source_count; i++)
		memset(counters->source_states[i], 0, context->sources[i]->thread_state_size);
	THREAD_SOURCES_CALL(counters, open_thread, counters->slot->thread.tid);
	counters->state = COUNTERS_COUNTING;
}

void thread_counters_attach(struct thread_counters *counters, bool with_counters)
{
	const struct thread_slot *slot = counters->slot;

	thread_counters_clear(counters);
	counters->state = COUNTERS_WAITING;
	counters->cpu_clock_ns = slot->born_ns ? 0 : clock_thread_cpu_ns(slot->thread.tid);
	if (with_counters)
		open_counters(counters);
}

void thread_counters_locate(struct thread_counters *counters)
{
	struct placement *placement = &counters->context->placement;
	const struct thread_slot *slot = counters->slot;
	struct thread_place place;
	int socket;

	if (slot->state == SLOT_ENDED)
		place = slot->final_place;
	else if (!placement_find_thread(slot->thread.tid, &place))
		return;
	socket = placement_confining_socket(placement, &place.affinity);
	counters->socket =
		counters->socket == SOCKET_NOT_SEEN || counters->socket == socket ? socket : -1;
	counters->record.socket =
		counters->socket < 0 ? -1 : (int32_t)placement->plan->sockets[counters->socket].id;
	counters->record.cpu = place.cpu;
	cpulist_format(&place.affinity, counters->affinity, sizeof(counters->affinity));
	if (slot->thread.role == THREAD_MAIN)
		placement->home = placement_socket_of_cpu(placement, place.cpu);
}

static void add_interval(struct thread_counters *counters)
{
	const struct thread_slot *slot = counters->slot;
	struct dump_counts *counts = &counters->record.counts;
	uint64_t clock = slot->state == SLOT_ENDED ? slot->final_cpu_ns
						   : clock_thread_cpu_ns(slot->thread.tid);
	uint64_t cpu_ns = clock - MIN(clock, counters->cpu_clock_ns);

	counters->cpu_clock_ns += cpu_ns;
	counters->record.cpu_ns += cpu_ns;
	placement_charge(&counters->context->placement, counters->record.cpu, cpu_ns);
	if (counters->state == COUNTERS_COUNTING) {
		THREAD_SOURCES_CALL(counters, read_thread, cpu_ns, counts);
		return;
	}
	for (size_t group = 0; group < counts->schedule_count; group++)
		if (group_leads_set(counters->context->plan, group))
			counter_miss(&counts->schedules[group], cpu_ns, FAULT_SHORT_LIVED);
}

void thread_counters_read(struct thread_counters *counters)
{
	add_interval(counters);
	if (counters->state == COUNTERS_WAITING)
		open_counters(counters);
}

void thread_counters_settle(struct thread_counters *counters)
{
	thread_counters_locate(counters);
	add_interval(counters);
	if (counters->state == COUNTERS_COUNTING)
		THREAD_SOURCES_CALL(counters, settle_thread, &counters->record.counts);
}

void thread_counters_close(struct thread_counters *counters)
{
	if (counters->state == COUNTERS_COUNTING)
		THREAD_SOURCES_CALL(counters, close_thread);
	counters->state = COUNTERS_CLOSED;
}

const struct dump_thread *thread_counters_record(struct thread_counters *counters,
						 uint64_t window_begin_ns, uint64_t now_ns)
{
	const struct thread_slot *slot = counters->slot;
	struct dump_thread *record = &counters->record;
	uint64_t begin_ns = MAX(slot->born_ns, window_begin_ns);
	uint64_t end_ns = slot->state == SLOT_ENDED ? MIN(slot->ended_ns, now_ns) : now_ns;

	record->tid = (uint32_t)slot->thread.tid;
	record->role = slot->thread.role;
	record->threads = 1;
	record->born_ns = begin_ns - window_begin_ns;
	record->lifetime_ns = end_ns - MIN(begin_ns, end_ns);
	RECORDERS_CALL(describe_thread, &slot->thread, record);
	return record;
}
