/* SPDX-License-Identifier: BSD-3-Clause */
/* A domain's own counters: the memory controllers, the energy, resctrl, the user's events. */

#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/common/counters/uncore.h"
#include "preload/common/dump/timeline.h"
#include "preload/common/plan/traffic.h"
#include "preload/lib/api/source.h"
#include "preload/lib/node/exchange.h"
#include "preload/lib/os/procfs.h"

#define READ_PERIODS_MAX 64

struct read_period {
	struct dump_read_period record;
	struct read_period *older;
};

/* Where the current read period stood at some instant. */
struct progress {
	uint64_t at_ns;
	struct traffic traffic;
	uint64_t busy_ns;
};

struct socket_reader {
	struct domain_context context;
	struct exchange exchange; /* the memory controllers, which the node's jobs share */
	struct bank own_events;	  /* the rest */
	struct uncore uncore;
	struct cpulist socket_cpus;
	bool is_successor; /* the readings are the last of the reader before us */

	struct read_period *periods; /* the newest first */
	size_t period_count;
	struct dump_read_period *current; /* NULL between periods, and if one could not begin */

	struct progress last_tick;
	struct progress last_frame;
	struct busy_time busy_at_begin;
	uint64_t peak_bytes_per_second;
	unsigned int ticks_in_frame;
};

static const struct plan_domain *domain_of(const struct socket_reader *reader)
{
	return &reader->context.plan->domains[reader->context.index];
}

static void *create(const struct domain_context *context)
{
	const struct plan_domain *domain = &context->plan->domains[context->index];
	struct arena *arena = context->arena;
	struct socket_reader *reader = ARENA_NEW(arena, struct socket_reader, 1);

	if (!reader || uncore_init(&reader->uncore, domain, arena) < 0 ||
	    exchange_init(&reader->exchange, context->plan, domain, context->watch, arena) < 0 ||
	    bank_init(&reader->own_events, domain, exchange_event_count(&reader->exchange),
		      domain->event_count, arena) < 0)
		return NULL;
	reader->context = *context;
	reader->exchange.stays_alone |= context->settings->own_counters;
	FOR_EACH(socket, context->plan->sockets, context->plan->socket_count)
		if (socket->id == domain_of(reader)->socket)
			cpulist_parse(&reader->socket_cpus, socket->cpus);
	return reader;
}

static bool is_open(const struct socket_reader *reader)
{
	return reader->exchange.role != EXCHANGE_CLOSED;
}

static void open_counters(void *state)
{
	struct socket_reader *reader = state;
	uint64_t interval_ns = reader->context.settings->interval_ns;

	if (!is_open(reader)) {
		exchange_open(&reader->exchange);
		bank_open(&reader->own_events, false);
		reader->uncore.read_at_ns = clock_now();
	}
	if (interval_ns && interval_ns < NS_PER_SECOND)
		exchange_expect_quick_reads(&reader->exchange);
}

static void close_counters(void *state)
{
	struct socket_reader *reader = state;

	exchange_close(&reader->exchange);
	bank_close(&reader->own_events);
}

/* Each step has a plan and settings of its own, which nearly always come to the same. */
static uint64_t hash_setup(const struct socket_reader *reader)
{
	uint64_t hash = HASH_START + reader->context.settings->own_counters;

	FOR_EACH(event, domain_of(reader)->events, domain_of(reader)->event_count) {
		const uint64_t code[] = { event->role,	  event->type,	  event->config,
					  event->config1, event->config2, event->turn };

		hash = hash_bytes(hash, code, sizeof(code));
	}
	return hash;
}

static void hand_over(void *state, struct parcel *parcel)
{
	struct socket_reader *reader = state;
	struct uncore *uncore = &reader->uncore;
	size_t count = domain_of(reader)->event_count;
	uint64_t setup = hash_setup(reader);

	PARCEL_CARRY(parcel, setup);
	parcel->has_failed |= setup != hash_setup(reader);
	PARCEL_CARRY(parcel, uncore->read_at_ns);
	parcel_carry(parcel, uncore->readings, count * sizeof(*uncore->readings));
	parcel_carry_descriptors(parcel, reader->own_events.fds, count);
	exchange_hand_over(&reader->exchange, parcel);
	reader->is_successor = parcel->is_received && !parcel->has_failed;
	if (parcel->is_received && parcel->has_failed)
		close_counters(reader);
}

/* False if it was skipped. */
static bool read_counters(struct socket_reader *reader, struct dump_counts *counts, bool may_skip)
{
	uint64_t asked_at_ns = clock_now(), lost_ns;

	if (!exchange_update(&reader->exchange, may_skip))
		return false;
	lost_ns = exchange_read(&reader->exchange, reader->uncore.readings);
	bank_read(&reader->own_events, reader->uncore.readings);
	uncore_account(&reader->uncore, asked_at_ns, counts);
	FOR_EACH(schedule, counts->schedules, exchange_event_count(&reader->exchange))
		counter_miss(schedule, lost_ns, FAULT_HOLDER_LOST);
	return true;
}

/*
 * The totals are written again and again, and must not grow without end. So the newest period moves
 * into a frame of its own, and its place is used again.
 */
static struct dump_read_period *reuse_period(struct socket_reader *reader)
{
	const struct domain_context *context = &reader->context;
	struct dump_read_period *period = &reader->periods->record;

	context->add_frame(context->sink, FRAME_PAST_PERIOD, &dump_past_period_layout,
			   &(struct dump_past_period){ context->process_key, *period });
	dump_counts_clear(&period->counts);
	period->busy_ns = 0;
	return period;
}

static struct dump_read_period *add_period(struct socket_reader *reader)
{
	struct arena *arena = reader->context.arena;
	size_t count = domain_of(reader)->event_count;
	struct read_period *period;

	if (reader->period_count == READ_PERIODS_MAX)
		return reuse_period(reader);
	period = ARENA_NEW(arena, struct read_period, 1);
	if (!period || dump_counts_init(&period->record.counts, count, count, arena) < 0)
		return NULL;
	period->record.domain = reader->context.index;
	period->older = reader->periods;
	reader->periods = period;
	reader->period_count++;
	return &period->record;
}

static void begin(void *state)
{
	struct socket_reader *reader = state;
	bool is_successor = reader->is_successor;
	struct dump_read_period *period;

	reader->is_successor = false;
	period = reader->current = add_period(reader);
	if (!period)
		return;
	reader->busy_at_begin = procfs_busy_time(&reader->socket_cpus);
	exchange_expect_reads(&reader->exchange);
	/* The counters may have been open for a while, and what they have so far is thrown away. */
	if (!is_successor)
		read_counters(reader, &period->counts, false);
	uncore_start(&reader->uncore, reader->uncore.read_at_ns);
	dump_counts_clear(&period->counts);
	period->begin_ns = period->end_ns = reader->uncore.read_at_ns;
	reader->last_tick = reader->last_frame = (struct progress){ .at_ns = period->begin_ns };
}

/* The period's traffic so far. What is taken off a cache's writes must not make a total fall. */
static struct traffic sum_traffic(const struct socket_reader *reader)
{
	struct traffic traffic = traffic_of_domain(reader->context.plan, domain_of(reader),
						   reader->current->counts.values);

	traffic.write_bytes = MAX(traffic.write_bytes, reader->last_tick.traffic.write_bytes);
	return traffic;
}

static bool read_period(struct socket_reader *reader, bool may_skip)
{
	if (!read_counters(reader, &reader->current->counts, may_skip))
		return false;
	reader->current->end_ns = reader->uncore.read_at_ns;
	return true;
}

static void read_now(void *state, struct socket_reading *sum)
{
	struct socket_reader *reader = state;
	struct traffic traffic;

	if (!reader->current || !domain_counts_bytes(domain_of(reader)))
		return;
	exchange_expect_quick_reads(&reader->exchange);
	read_period(reader, false);
	traffic = sum_traffic(reader);
	sum->read_bytes += (uint64_t)traffic.read_bytes;
	sum->write_bytes += (uint64_t)traffic.write_bytes;
	sum->unsplit_bytes += (uint64_t)traffic.unsplit_bytes;
	sum->is_read = true;
}

/*
 * The peak is the busiest second. A period's first or last stretch is skipped if it is under half a
 * second, since its rate is not comparable.
 */
static void read_and_find_peak(struct socket_reader *reader, bool may_skip)
{
	struct progress before = reader->last_tick, *now = &reader->last_tick;
	uint64_t length_ns;
	double bytes;

	if (!read_period(reader, may_skip))
		return;
	now->traffic = sum_traffic(reader);
	now->at_ns = reader->uncore.read_at_ns;
	length_ns = now->at_ns - before.at_ns;
	bytes = traffic_all(&now->traffic) - traffic_all(&before.traffic);
	reader->ticks_in_frame++;
	if (length_ns >= NS_PER_SECOND / 2)
		reader->peak_bytes_per_second = MAX(reader->peak_bytes_per_second,
						    (uint64_t)(bytes * 1e9 / (double)length_ns));
}

/* Makes a frame of the traffic from the last frame to the last tick. */
static void add_frame(struct socket_reader *reader)
{
	const struct domain_context *context = &reader->context;
	const struct progress *from = &reader->last_frame;
	struct progress *to = &reader->last_tick;
	struct dump_traffic frame;
	uint64_t busy_ns;

	if (to->at_ns == from->at_ns)
		return;
	busy_ns = busy_time_between(reader->busy_at_begin, procfs_busy_time(&reader->socket_cpus));
	reader->current->busy_ns = to->busy_ns = MAX(from->busy_ns, busy_ns);
	frame = (struct dump_traffic){
		.key = context->process_key,
		.domain = context->index,
		.begin_us = from->at_ns / 1000,
		.length_us = to->at_ns / 1000 - from->at_ns / 1000,
		.read_bytes = (uint64_t)(to->traffic.read_bytes - from->traffic.read_bytes),
		.write_bytes = (uint64_t)(to->traffic.write_bytes - from->traffic.write_bytes),
		.unsplit_bytes =
			(uint64_t)(to->traffic.unsplit_bytes - from->traffic.unsplit_bytes),
		.peak_bytes_per_second =
			reader->ticks_in_frame > 1 ? reader->peak_bytes_per_second : 0,
		.busy_ms = (to->busy_ns - from->busy_ns) / NS_PER_MS,
	};
	context->add_frame(context->sink, FRAME_TRAFFIC, &dump_traffic_layout, &frame);
	reader->last_frame = *to;
	reader->peak_bytes_per_second = 0;
	reader->ticks_in_frame = 0;
}

static void tick(void *state, bool ends_interval)
{
	struct socket_reader *reader = state;

	if (!reader->current)
		return;
	read_and_find_peak(reader, true);
	if (ends_interval)
		add_frame(reader);
}

static void end(void *state)
{
	struct socket_reader *reader = state;

	if (!reader->current)
		return;
	read_and_find_peak(reader, false);
	uncore_settle(&reader->uncore, &reader->current->counts);
	reader->last_tick.traffic = sum_traffic(reader);
	add_frame(reader);
	reader->current = NULL;
}

static void forget(void *state)
{
	struct socket_reader *reader = state;

	reader->periods = NULL;
	reader->period_count = 0;
}

static void describe(void *state, struct totals *totals)
{
	const struct socket_reader *reader = state;
	struct dump_process *process = totals->process;

	for (const struct read_period *period = reader->periods; period; period = period->older) {
		struct dump_read_period *list =
			arena_make_room(totals->arena, process->read_periods,
					process->read_period_count, sizeof(*list));

		if (!list)
			return;
		list[process->read_period_count++] = period->record;
		process->read_periods = list;
	}
}

static const struct domain_source socket_source = {
	.create = create,
	.open = open_counters,
	.begin = begin,
	.tick = tick,
	.read = read_now,
	.end = end,
	.close = close_counters,
	.forget = forget,
	.describe = describe,
	.hand_over = hand_over,
};
DEFINE_DOMAIN_SOURCE(socket_source);
