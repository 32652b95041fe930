/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "preload/libexec/simulator/counts.h"

#include "pub_tool_hashtable.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_threadstate.h"

/* The first two members of these are what Valgrind's hash tables ask for. */
struct account {
	struct account *next;
	UWord kernel_id;
	bool ended;
	uint64_t counts[COUNTER_COUNT];
};

struct entry_number {
	struct entry_number *next;
	UWord address;
	unsigned int index;
};

struct running running;

static struct cache cache;
static ThreadId running_thread, left_out_thread = VG_INVALID_THREADID;
static VgHashTable *accounts;
static struct account **account_of_thread;
static VgHashTable *entry_numbers;
static unsigned int entry_count = 1;
static unsigned int next_entry_to_take;

void tally_init(uint64_t cache_bytes)
{
	uint64_t set_count = cache_bytes / CACHE_SET_BYTES;
	/* One more, so that each set can lie in a single line of the real cache. */
	void *sets = VG_(calloc)("dramtally.cache", set_count + 1, sizeof(struct cache_set));

	cache_init(&cache, (void *)VG_ROUNDUP(sets, sizeof(struct cache_set)), set_count);
	running.next_access = running.trace;
	accounts = VG_(HT_construct)("dramtally.accounts");
	account_of_thread = VG_(calloc)("dramtally.threads", VG_N_THREADS, sizeof(void *));
	entry_numbers = VG_(HT_construct)("dramtally.spots");
}

void tally_run_trace(void)
{
	if (running_thread != left_out_thread)
		cache_run(&cache, running.trace, running.next_access - running.trace,
			  running.entries);
	running.next_access = running.trace;
}

unsigned int tally_profile_entry(Addr address)
{
	struct entry_number *number = VG_(HT_lookup)(entry_numbers, address);

	if (number)
		return number->index;
	if (entry_count == ACCESS_ENTRIES_MAX)
		return 0;
	number = VG_(malloc)("dramtally.spot", sizeof(*number));
	*number = (struct entry_number){ .address = address, .index = entry_count++ };
	VG_(HT_add_node)(entry_numbers, number);
	running.entries[number->index].address = address;
	return number->index;
}

static struct account *own_account(ThreadId thread)
{
	struct account *account = account_of_thread[thread];
	UWord kernel_id;

	if (account)
		return account;
	kernel_id = VG_(gettid)();
	account = VG_(HT_lookup)(accounts, kernel_id);
	if (!account) {
		account = VG_(calloc)("dramtally.account", 1, sizeof(*account));
		account->kernel_id = kernel_id;
		VG_(HT_add_node)(accounts, account);
	}
	account->ended = false;
	account_of_thread[thread] = account;
	return account;
}

static void move_count(uint64_t *to, uint64_t *from)
{
	*to += *from;
	*from = 0;
}

void tally_leave_out(ThreadId thread)
{
	left_out_thread = thread;
}

void tally_thread_resumed(ThreadId thread)
{
	running_thread = thread;
}

void tally_thread_stopped(ThreadId thread)
{
	uint64_t *counts = own_account(thread)->counts;

	tally_run_trace();
	for (int i = 0; i < COUNTER_READ_BYTES; i++)
		move_count(&counts[i], &running.flops[i]);
	move_count(&counts[COUNTER_READ_BYTES], &cache.read_bytes);
	move_count(&counts[COUNTER_WRITE_BYTES], &cache.write_bytes);
}

void tally_thread_ended(ThreadId thread)
{
	if (account_of_thread[thread])
		account_of_thread[thread]->ended = true;
	account_of_thread[thread] = NULL;
	if (thread == left_out_thread)
		left_out_thread = VG_INVALID_THREADID;
}

void tally_forked(ThreadId thread)
{
	tally_forget();
	left_out_thread = VG_INVALID_THREADID;
}

/* Threads that are alive get a new account when they next stop. */
void tally_forget(void)
{
	VG_(HT_destruct)(accounts, VG_(free));
	accounts = VG_(HT_construct)("dramtally.accounts");
	VG_(memset)(account_of_thread, 0, VG_N_THREADS * sizeof(void *));
	for (unsigned int i = 0; i < entry_count; i++)
		running.entries[i] = (struct simulator_profile_entry){ running.entries[i].address };
}

void tally_take_thread(UWord kernel_id, uint64_t counts[COUNTER_COUNT])
{
	struct account *account = VG_(HT_lookup)(accounts, kernel_id);

	VG_(memset)(counts, 0, sizeof(account->counts));
	if (!account)
		return;
	for (int i = 0; i < COUNTER_COUNT; i++)
		move_count(&counts[i], &account->counts[i]);
	if (account->ended)
		VG_(free)(VG_(HT_remove)(accounts, kernel_id));
}

/*
 * A call that fills its room is continued by the next, and one that does not ends the round. To
 * start afresh each time might never end, since other threads run in between.
 */
size_t tally_take_profile(struct simulator_profile_entry *entries, size_t room)
{
	size_t count = 0;

	while (count < room && next_entry_to_take < entry_count) {
		struct simulator_profile_entry *entry = &running.entries[next_entry_to_take++];

		if (entry->flops | entry->read_bytes | entry->write_bytes) {
			entries[count++] = *entry;
			*entry = (struct simulator_profile_entry){ entry->address };
		}
	}
	if (count < room)
		next_entry_to_take = 0;
	return count;
}
