/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/threads/thread_counters.h"

#include <string.h>

#include "preload/common/base/clock.h"
#include "preload/common/counters/group.h"

#define SOCKET_NOT_SEEN (-2)

/* As SOURCES_CALL, with each source's state for this thread. */
#define THREAD_SOURCES_CALL(account, function, ...)                    \
	for (size_t i_ = 0; i_ < (account)->books->source_count; i_++) \
		if ((account)->books->sources[i_]->function)           \
	(account)->books->sources[i_]->function((account)->source_states[i_], ##__VA_ARGS__)

int books_new_counts(const struct books *books, struct dump_counts *counts)
{
	return dump_counts_init(counts, books->plan->thread_event_count, books->plan->group_count,
				books->arena);
}

struct account *account_new(struct books *books, struct thread_slot *slot)
{
	struct account *account = ARENA_NEW(books->arena, struct account, 1);

	if (!account || books_new_counts(books, &account->record.counts) < 0)
		return NULL;
	for (size_t i = 0; i < books->source_count; i++) {
		account->source_states[i] =
			arena_alloc(books->arena, books->sources[i]->thread_state_size, 1);
		if (!account->source_states[i])
			return NULL;
	}
	account->books = books;
	account->slot = slot;
	return account;
}

void account_clear(struct account *account)
{
	account->record = (struct dump_thread){ .affinity = account->affinity,
						.cpu = -1,
						.socket = -1,
						.counts = account->record.counts };
	dump_counts_clear(&account->record.counts);
	account->affinity[0] = '\0';
	account->socket = SOCKET_NOT_SEEN;
}

static void open_counters(struct account *account)
{
	const struct books *books = account->books;

	for (size_t i = 0; i < books->source_count; i++)
		memset(account->source_states[i], 0, books->sources[i]->thread_state_size);
	THREAD_SOURCES_CALL(account, open_thread, account->slot->thread.tid);
	account->state = ACCOUNT_COUNTING;
}

void account_admit(struct account *account, bool with_counters)
{
	const struct thread_slot *slot = account->slot;

	account_clear(account);
	account->state = ACCOUNT_WAITING;
	account->cpu_clock_ns = slot->born_ns ? 0 : clock_thread_cpu_ns(slot->thread.tid);
	if (with_counters)
		open_counters(account);
}

void account_locate(struct account *account)
{
	struct placement *placement = &account->books->placement;
	const struct thread_slot *slot = account->slot;
	struct thread_place place;
	int socket;

	if (slot->state == SLOT_ENDED)
		place = slot->final_place;
	else if (!placement_find_thread(slot->thread.tid, &place))
		return;
	socket = placement_confining_socket(placement, &place.affinity);
	account->socket =
		account->socket == SOCKET_NOT_SEEN || account->socket == socket ? socket : -1;
	account->record.socket =
		account->socket < 0 ? -1 : (int32_t)placement->plan->sockets[account->socket].id;
	account->record.cpu = place.cpu;
	cpulist_format(&place.affinity, account->affinity, sizeof(account->affinity));
	if (slot->thread.role == THREAD_MAIN)
		placement->home = placement_socket_of_cpu(placement, place.cpu);
}

static void add_interval(struct account *account)
{
	const struct thread_slot *slot = account->slot;
	struct dump_counts *counts = &account->record.counts;
	uint64_t clock = slot->state == SLOT_ENDED ? slot->final_cpu_ns
						   : clock_thread_cpu_ns(slot->thread.tid);
	uint64_t cpu_ns = clock - MIN(clock, account->cpu_clock_ns);

	account->cpu_clock_ns += cpu_ns;
	account->record.cpu_ns += cpu_ns;
	placement_charge(&account->books->placement, account->record.cpu, cpu_ns);
	if (account->state == ACCOUNT_COUNTING) {
		THREAD_SOURCES_CALL(account, read_thread, cpu_ns, counts);
		return;
	}
	for (size_t group = 0; group < counts->schedule_count; group++)
		if (group_leads_set(account->books->plan, group))
			counter_miss(&counts->schedules[group], cpu_ns, FAULT_SHORT_LIVED);
}

void account_read(struct account *account)
{
	add_interval(account);
	if (account->state == ACCOUNT_WAITING)
		open_counters(account);
}

void account_settle(struct account *account)
{
	account_locate(account);
	add_interval(account);
	if (account->state == ACCOUNT_COUNTING)
		THREAD_SOURCES_CALL(account, settle_thread, &account->record.counts);
}

void account_close(struct account *account)
{
	if (account->state == ACCOUNT_COUNTING)
		THREAD_SOURCES_CALL(account, close_thread);
	account->state = ACCOUNT_CLOSED;
}

const struct dump_thread *account_record(struct account *account, uint64_t window_begin_ns,
					 uint64_t now_ns)
{
	const struct thread_slot *slot = account->slot;
	struct dump_thread *record = &account->record;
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
