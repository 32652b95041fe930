/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "preload/libexec/simulator/counts.h"

#include "pub_tool_hashtable.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_threadstate.h"

/* The first two members of these are what Valgrind's hash tables ask for. */
struct thread_counts {
	struct thread_counts *next;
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
static VgHashTable *by_kernel_id;
static struct thread_counts **by_valgrind_id;
static VgHashTable *entry_numbers;
static unsigned int entry_count = 1;
static unsigned int next_entry_to_take;

void counts_init(uint64_t cache_bytes)
{
	uint64_t set_count = cache_bytes / CACHE_SET_BYTES;
	/* One more, so that each set can lie in a single line of the real cache. */
	void *sets = VG_(calloc)("dramtally.cache", set_count + 1, sizeof(struct cache_set));

	cache_init(&cache, (void *)VG_ROUNDUP(sets, sizeof(struct cache_set)), set_count);
	running.next_access = running.trace;
	by_kernel_id = VG_(HT_construct)("dramtally.by_kernel_id");
	by_valgrind_id = VG_(calloc)("dramtally.threads", VG_N_THREADS, sizeof(void *));
	entry_numbers = VG_(HT_construct)("dramtally.entries");
}

void counts_run_trace(void)
{
	if (running_thread != left_out_thread)
		cache_run(&cache, running.trace, running.next_access - running.trace,
			  running.entries);
	running.next_access = running.trace;
}

unsigned int counts_profile_entry(Addr address)
{
	struct entry_number *number = VG_(HT_lookup)(entry_numbers, address);

	if (number)
		return number->index;
	if (entry_count == ACCESS_ENTRIES_MAX)
		return 0;
	number = VG_(malloc)("dramtally.entry", sizeof(*number));
	*number = (struct entry_number){ .address = address, .index = entry_count++ };
	VG_(HT_add_node)(entry_numbers, number);
	running.entries[number->index].address = address;
	return number->index;
}

static struct thread_counts *counts_of_own_thread(ThreadId thread)
{
	struct thread_counts *own = by_valgrind_id[thread];
	UWord kernel_id;

	if (own)
		return own;
	kernel_id = VG_(gettid)();
	own = VG_(HT_lookup)(by_kernel_id, kernel_id);
	if (!own) {
		own = VG_(calloc)("dramtally.counts", 1, sizeof(*own));
		own->kernel_id = kernel_id;
		VG_(HT_add_node)(by_kernel_id, own);
	}
	own->ended = false;
	by_valgrind_id[thread] = own;
	return own;
}

static void move_count(uint64_t *to, uint64_t *from)
{
	*to += *from;
	*from = 0;
}

void counts_leave_out(ThreadId thread)
{
	left_out_thread = thread;
}

void counts_thread_resumed(ThreadId thread)
{
	running_thread = thread;
}

void counts_thread_stopped(ThreadId thread)
{
	uint64_t *counts = counts_of_own_thread(thread)->counts;

	counts_run_trace();
	for (int i = 0; i < COUNTER_READ_BYTES; i++)
		move_count(&counts[i], &running.flops[i]);
	move_count(&counts[COUNTER_READ_BYTES], &cache.read_bytes);
	move_count(&counts[COUNTER_WRITE_BYTES], &cache.write_bytes);
}

void counts_thread_ended(ThreadId thread)
{
	if (by_valgrind_id[thread])
		by_valgrind_id[thread]->ended = true;
	by_valgrind_id[thread] = NULL;
	if (thread == left_out_thread)
		left_out_thread = VG_INVALID_THREADID;
}

void counts_forked(ThreadId thread)
{
	counts_forget();
	left_out_thread = VG_INVALID_THREADID;
}

/* Zeroes all counts. A thread that is alive gets new counts when it next stops. */
void counts_forget(void)
{
	VG_(HT_destruct)(by_kernel_id, VG_(free));
	by_kernel_id = VG_(HT_construct)("dramtally.by_kernel_id");
	VG_(memset)(by_valgrind_id, 0, VG_N_THREADS * sizeof(void *));
	for (unsigned int i = 0; i < entry_count; i++)
		running.entries[i] = (struct simulator_profile_entry){ running.entries[i].address };
}

void counts_take_thread(UWord kernel_id, uint64_t counts[COUNTER_COUNT])
{
	struct thread_counts *own = VG_(HT_lookup)(by_kernel_id, kernel_id);

	VG_(memset)(counts, 0, sizeof(own->counts));
	if (!own)
		return;
	for (int i = 0; i < COUNTER_COUNT; i++)
		move_count(&counts[i], &own->counts[i]);
	if (own->ended)
		VG_(free)(VG_(HT_remove)(by_kernel_id, kernel_id));
}

/*
 * A call that fills its room is continued by the next, and one that does not ends the round.
 * Starting from the top each time might never end, since other threads add counts in between.
 */
size_t counts_take_profile(struct simulator_profile_entry *entries, size_t room)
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
