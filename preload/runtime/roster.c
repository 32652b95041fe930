/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/runtime/roster.h"

#include "preload/base/clock.h"
#include "preload/base/text.h"
#include "preload/runtime/guest.h"
#include "preload/runtime/procfs.h"
#include "preload/sources/counter.h"

#define PAST_THREADS_MAX 256
#define AFFINITY_TEXT_MAX 256
#define SOCKET_NOT_SEEN (-2)

/* Opening counters takes longer than such a thread lives, so after many we stop doing so. */
#define SHORT_LIFE_NS (10 * NS_PER_MS)
#define SHORT_LIVES_MAX 1000

/* It belongs to a slot, and serves one thread after another. */
struct tracked_thread {
	enum {
		TRACK_UNUSED,
		TRACK_WAITING, /* for counters, which it gets if it lives to the next tick */
		TRACK_COUNTING,
		TRACK_DONE,
	} state;
	uint64_t cpu_clock_ns;
	int socket;
	struct dump_thread record;
	char affinity[AFFINITY_TEXT_MAX];
	void *source_states[SOURCES_MAX];
};

#define FOR_EACH_SLOT(slot) \
	for (struct thread_slot * (slot) = threads_first(); (slot); (slot) = (slot)->next)

#define THREAD_SOURCES_CALL(roster, tracked, function, ...)    \
	for (size_t i_ = 0; i_ < (roster)->source_count; i_++) \
		if ((roster)->sources[i_]->function)           \
	(roster)->sources[i_]->function((tracked)->source_states[i_], ##__VA_ARGS__)

static int new_counts(const struct roster *roster, struct dump_counts *counts, struct arena *arena)
{
	return dump_counts_init(counts, roster->plan->thread_event_count, roster->plan->group_count,
				arena);
}

void roster_init(struct roster *roster, const struct plan *plan, const struct settings *settings,
		 struct arena *arena)
{
	roster->plan = plan;
	roster->arena = arena;
	placement_init(&roster->placement, plan, arena);
	/* Untouched, this takes no memory. */
	roster->past = ARENA_NEW(arena, struct dump_thread, DUMP_THREADS_MAX);
	new_counts(roster, &roster->pool.counts, arena);
	FOR_EACH(source, sources_first(), MIN(sources_count(), SOURCES_MAX))
		if ((*source)->start(plan, settings))
			roster->sources[roster->source_count++] = *source;
	FOR_EACH(source, roster->sources, roster->source_count)
		roster->quick_tick_ns = MAX(roster->quick_tick_ns, (*source)->tick_ns);
	roster->opens_at_birth = roster->source_count > 0;
}

static bool is_open(const struct thread_slot *slot)
{
	return slot->tracked &&
	       (slot->tracked->state == TRACK_WAITING || slot->tracked->state == TRACK_COUNTING);
}

static struct tracked_thread *new_tracked(struct roster *roster)
{
	struct tracked_thread *tracked = ARENA_NEW(roster->arena, struct tracked_thread, 1);

	if (!tracked || new_counts(roster, &tracked->record.counts, roster->arena) < 0)
		return NULL;
	for (size_t i = 0; i < roster->source_count; i++) {
		tracked->source_states[i] =
			arena_alloc(roster->arena, roster->sources[i]->thread_state_size, 1);
		if (!tracked->source_states[i])
			return NULL;
	}
	return tracked;
}

static void clear_record(struct dump_thread *record)
{
	*record = (struct dump_thread){ .cpu = -1, .socket = -1, .counts = record->counts };
	dump_counts_clear(&record->counts);
}

static void start_afresh(struct tracked_thread *tracked)
{
	clear_record(&tracked->record);
	tracked->record.affinity = tracked->affinity;
	tracked->affinity[0] = '\0';
	tracked->socket = SOCKET_NOT_SEEN;
}

static void read_thread(struct roster *roster, struct thread_slot *slot)
{
	struct tracked_thread *tracked = slot->tracked;
	struct dump_counts *counts = &tracked->record.counts;
	uint64_t clock = slot->state == SLOT_ENDED ? slot->final_cpu_ns
						   : clock_thread_cpu_ns(slot->thread.tid);
	uint64_t cpu_ns = clock - MIN(clock, tracked->cpu_clock_ns);

	tracked->cpu_clock_ns += cpu_ns;
	tracked->record.cpu_ns += cpu_ns;
	placement_charge(&roster->placement, tracked->record.cpu, cpu_ns);
	if (tracked->state == TRACK_COUNTING) {
		THREAD_SOURCES_CALL(roster, tracked, read_thread, cpu_ns, counts);
		return;
	}
	for (size_t group = 0; group < counts->schedule_count; group++)
		if (group_leads_set(roster->plan, group))
			counter_miss(&counts->schedules[group], cpu_ns, FAULT_SHORT_LIVED);
}

static void open_counters(struct roster *roster, struct thread_slot *slot)
{
	struct tracked_thread *tracked = slot->tracked;

	for (size_t i = 0; i < roster->source_count; i++)
		memset(tracked->source_states[i], 0, roster->sources[i]->thread_state_size);
	THREAD_SOURCES_CALL(roster, tracked, open_thread, slot->thread.tid);
	tracked->state = TRACK_COUNTING;
}

static void locate_thread(struct roster *roster, struct thread_slot *slot)
{
	struct tracked_thread *tracked = slot->tracked;
	struct placement *placement = &roster->placement;
	struct thread_place place;
	int socket;

	if (slot->state == SLOT_ENDED)
		place = slot->final_place;
	else if (!placement_find_thread(slot->thread.tid, &place))
		return;
	socket = placement_confining_socket(placement, &place.affinity);
	tracked->socket =
		tracked->socket == SOCKET_NOT_SEEN || tracked->socket == socket ? socket : -1;
	tracked->record.socket =
		tracked->socket < 0 ? -1 : (int32_t)roster->plan->sockets[tracked->socket].id;
	tracked->record.cpu = place.cpu;
	cpulist_format(&place.affinity, tracked->affinity, sizeof(tracked->affinity));
	if (slot->thread.role == THREAD_MAIN)
		placement->home = placement_socket_of_cpu(placement, place.cpu);
}

/* Brings the parts of the record that the recorders and the clock give up to date. */
static void update_record(const struct roster *roster, struct thread_slot *slot, uint64_t now_ns)
{
	struct dump_thread *record = &slot->tracked->record;
	uint64_t begin_ns = MAX(slot->born_ns, roster->window_begin_ns);
	uint64_t end_ns = slot->state == SLOT_ENDED ? MIN(slot->ended_ns, now_ns) : now_ns;

	record->tid = (uint32_t)slot->thread.tid;
	record->role = slot->thread.role;
	record->threads = 1;
	record->lifetime_ns = end_ns - MIN(begin_ns, end_ns);
	RECORDERS_CALL(describe_thread, &slot->thread, record);
}

static void keep_record(struct roster *roster, const struct dump_thread *record, bool is_alive)
{
	struct dump_thread *pool = &roster->pool, kept = *record;

	if (roster->past &&
	    roster->past_count < (is_alive ? DUMP_THREADS_MAX - 1 : PAST_THREADS_MAX) &&
	    new_counts(roster, &kept.counts, roster->arena) == 0) {
		dump_counts_add(&kept.counts, &record->counts);
		kept.affinity = arena_strndup(roster->arena, record->affinity, AFFINITY_TEXT_MAX);
		roster->past[roster->past_count++] = kept;
		return;
	}
	pool->role = pool->threads && pool->role != record->role ? THREAD_OTHER : record->role;
	pool->socket = pool->threads && pool->socket != record->socket ? -1 : record->socket;
	pool->threads++;
	pool->lifetime_ns += record->lifetime_ns;
	pool->cpu_ns += record->cpu_ns;
	pool->mpi_ns += record->mpi_ns;
	pool->parallel_ns += record->parallel_ns;
	pool->wait_ns += record->wait_ns;
	pool->serial_mpi_ns += record->serial_mpi_ns;
	dump_counts_add(&pool->counts, &record->counts);
}

static void last_read(struct roster *roster, struct thread_slot *slot)
{
	locate_thread(roster, slot);
	read_thread(roster, slot);
	if (slot->tracked->state == TRACK_COUNTING)
		THREAD_SOURCES_CALL(roster, slot->tracked, settle_thread,
				    &slot->tracked->record.counts);
}

static void close_counters(struct roster *roster, struct tracked_thread *tracked)
{
	if (tracked->state == TRACK_COUNTING)
		THREAD_SOURCES_CALL(roster, tracked, close_thread);
	tracked->state = TRACK_DONE;
}

static void settle_ended(struct roster *roster, struct thread_slot *slot)
{
	struct tracked_thread *tracked = slot->tracked;

	last_read(roster, slot);
	close_counters(roster, tracked);
	if (!roster->window_begin_ns)
		return;
	update_record(roster, slot, clock_now());
	keep_record(roster, &tracked->record, false);
	if (tracked->record.cpu_ns < SHORT_LIFE_NS &&
	    ++roster->short_lived_count == SHORT_LIVES_MAX)
		roster->opens_at_birth = false;
}

static void admit(struct roster *roster, struct thread_slot *slot, bool is_alive)
{
	struct tracked_thread *tracked = slot->tracked;

	start_afresh(tracked);
	tracked->state = TRACK_WAITING;
	tracked->cpu_clock_ns = slot->born_ns ? 0 : clock_thread_cpu_ns(slot->thread.tid);
	if (is_alive && roster->opens_at_birth)
		open_counters(roster, slot);
}

static void free_slot(struct thread_slot *slot)
{
	RECORDERS_CALL(retire_thread, &slot->thread);
	if (slot->tracked)
		slot->tracked->state = TRACK_UNUSED;
	slot->state = SLOT_FREE;
}

static void sweep_slot(struct roster *roster, struct thread_slot *slot, bool look_for_vanished)
{
	enum slot_state state = slot->state;
	bool is_gone;

	if ((state != SLOT_LIVE && state != SLOT_ENDED) ||
	    (!slot->tracked && !(slot->tracked = new_tracked(roster))))
		return;
	if (slot->tracked->state == TRACK_UNUSED)
		admit(roster, slot, state == SLOT_LIVE);
	is_gone = (state == SLOT_ENDED || look_for_vanished) && !thread_exists(slot->thread.tid);
	if (is_open(slot) && (state == SLOT_ENDED || is_gone))
		settle_ended(roster, slot);
	/* Until it is gone, a thread may still run other destructors, which may use its records. */
	if (is_gone)
		free_slot(slot);
}

/* Before the plan and after the window there are no accounts, but the slots must not pile up. */
static void drop_if_gone(struct thread_slot *slot)
{
	if (slot->state == SLOT_ENDED && !thread_exists(slot->thread.tid))
		free_slot(slot);
}

void roster_sweep(struct roster *roster)
{
	FOR_EACH_SLOT(slot) {
		if (!roster->plan || roster->is_frozen)
			drop_if_gone(slot);
		else
			sweep_slot(roster, slot, false);
	}
}

uint64_t roster_begin(struct roster *roster)
{
	roster->window_begin_ns = 0;
	FOR_EACH_SLOT(slot) {
		sweep_slot(roster, slot, true);
		if (!is_open(slot))
			continue;
		last_read(roster, slot);
		start_afresh(slot->tracked);
	}
	roster->past_count = 0;
	clear_record(&roster->pool);
	placement_begin(&roster->placement);
	SOURCES_CALL(roster, begin);
	RECORDERS_CALL(begin);
	return roster->window_begin_ns = clock_now();
}

void roster_tick(struct roster *roster)
{
	FOR_EACH_SLOT(slot) {
		sweep_slot(roster, slot, true);
		if (!is_open(slot))
			continue;
		locate_thread(roster, slot);
		read_thread(roster, slot);
		if (slot->tracked->state == TRACK_WAITING)
			open_counters(roster, slot);
	}
}

uint64_t roster_quick_tick(struct roster *roster)
{
	if (!roster->quick_tick_ns || clock_now() < roster->quick_tick_at_ns)
		return roster->quick_tick_at_ns;
	SOURCES_CALL(roster, tick);
	return roster->quick_tick_at_ns = clock_now() + roster->quick_tick_ns;
}

void roster_end(struct roster *roster, uint64_t end_ns)
{
	FOR_EACH_SLOT(slot) {
		sweep_slot(roster, slot, true);
		if (!is_open(slot))
			continue;
		last_read(roster, slot);
		update_record(roster, slot, end_ns);
		keep_record(roster, &slot->tracked->record, true);
	}
	SOURCES_CALL(roster, end);
	RECORDERS_CALL(end);
	roster->is_frozen = true;
	roster->opens_at_birth = false;
	roster_close(roster);
}

void roster_close(struct roster *roster)
{
	FOR_EACH_SLOT(slot) {
		if (slot->tracked)
			close_counters(roster, slot->tracked);
		slot->tracked = NULL;
	}
}

void roster_sum(const struct roster *roster, struct dump_counts *sum)
{
	FOR_EACH_SLOT(slot)
		if (is_open(slot))
			dump_counts_add(sum, &slot->tracked->record.counts);
	FOR_EACH(record, roster->past, roster->past_count)
		dump_counts_add(sum, &record->counts);
	dump_counts_add(sum, &roster->pool.counts);
}

void roster_read(struct roster *roster, const struct thread *only, struct dump_counts *sum)
{
	FOR_EACH_SLOT(slot) {
		if ((only && only != &slot->thread) || !is_open(slot))
			continue;
		read_thread(roster, slot);
		if (slot->tracked->state == TRACK_WAITING)
			open_counters(roster, slot);
		if (only)
			dump_counts_add(sum, &slot->tracked->record.counts);
	}
	if (!only)
		roster_sum(roster, sum);
}

uint64_t roster_main_mpi_ns(void)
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

void roster_describe(struct roster *roster, struct totals *totals, uint64_t now_ns)
{
	struct dump_process *process = totals->process;
	size_t room = roster->past_count + 1, count = 0;
	struct dump_thread *threads;

	FOR_EACH_SLOT(slot)
		room += is_open(slot);
	threads = ARENA_NEW(totals->arena, struct dump_thread, room);
	if (!threads)
		return;
	FOR_EACH_SLOT(slot) {
		if (!is_open(slot))
			continue;
		update_record(roster, slot, now_ns);
		threads[count++] = slot->tracked->record;
	}
	FOR_EACH(record, roster->past, roster->past_count)
		threads[count++] = *record;
	qsort(threads, count, sizeof(*threads), compare_threads);
	if (roster->pool.threads)
		threads[count++] = roster->pool;

	process->threads = threads;
	process->thread_count = count;
	process->socket_cpu_ns = roster->placement.socket_cpu_ns;
	process->socket_count = roster->placement.socket_count;
	SOURCES_CALL(roster, describe, totals);
}
