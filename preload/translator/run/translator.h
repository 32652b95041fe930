/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/cache/sampled.h"
#include "preload/common/translation/protocol.h"
#include "preload/lib/os/futex.h"
#include "preload/translator/code/code_cache.h"

/* The translator's state in a process, and its threads. */

#define THREAD_STACK_BYTES (64 << 10)
#define XSAVE_AREA_BYTES 4096

/* The models of a thread's L1 and L2: see levels.h. */
struct inner_caches {
	struct cache l1;
	struct cache l2;
	uint32_t window; /* its number; 0 while none is open */
	uint32_t records;
	struct cache_set l1_sets[64];
	struct cache_set l2_sets[256];
};

struct translated_thread {
	struct context context;
	pid_t tid;
	/* The code that it is meant to run. It runs native code too, where there is no other. */
	enum mode mode;
	int timer; /* -1 without one */
	bool is_ticking;
	bool is_open; /* the library reads it, so it is kept after it has ended */
	struct inner_caches inner;
	_Alignas(64) uint8_t xsave_area[XSAVE_AREA_BYTES];
	uint8_t stack[THREAD_STACK_BYTES];
	_Alignas(64) uint8_t policy_state[];
};

/*
 * What decides when a thread runs translated code, and makes counts of that: either all the time,
 * or in bursts. All calls are made with counts_lock held. Those marked "own" come from the thread
 * itself.
 */
struct policy {
	bool is_estimate;
	size_t thread_state_size; /* it starts zeroed */

	void (*open_thread)(struct translated_thread *thread);
	/* Own. Its timer has expired. This may change its mode. */
	void (*tick)(struct translated_thread *thread);
	/* Own, and only if all is translated. It is new, and has run none of the program's code. */
	void (*born)(struct translated_thread *thread);
	/* Own. It has come into translated code, or has met code that cannot be translated. */
	void (*entered)(struct translated_thread *thread);
	void (*escaped)(struct translated_thread *thread);
	/* Own. It has spent CPU time on translating. May be NULL. */
	void (*translated)(struct translated_thread *thread, uint64_t ns);

	void (*add_traffic)(struct translated_thread *thread, uint32_t counter,
			    struct traffic traffic);
	void (*read_thread)(struct translated_thread *thread, struct translator_counts *counts);
	void (*forget)(void);
	void (*take_profile)(void (*add)(const struct translator_profile_entry *entry));
};

#define THREADS_MAX 4096

/* Whoever holds a lock has all signals blocked, and runs native code. code_lock is taken first. */
struct process {
	pid_t pid; /* 0 while nothing can be translated */
	const struct policy *policy;
	bool may_tick;
	bool translates_all;	 /* under "simulate", once the decoder has been loaded */
	struct lock code_lock;	 /* for the code cache and the objects */
	struct lock counts_lock; /* for the threads, the cache model, the policy and the handlers */

	/* A thread may look for itself without the lock. A free slot has the id 0. */
	_Atomic pid_t tids[THREADS_MAX];
	struct translated_thread *threads[THREADS_MAX];
	_Atomic size_t thread_count;
};

extern struct process process;

/* NOLINTBEGIN(bugprone-macro-parentheses): "thread" is declared here */
#define FOR_EACH_THREAD(thread)                              \
	for (size_t i_ = 0; i_ < process.thread_count; i_++) \
		for (struct translated_thread *thread = process.threads[i_]; thread; thread = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void release_lock(struct lock *const *lock)
{
	lock_release(*lock);
}

/* Holds a lock to the end of the scope. */
#define HOLD(lock_name)                                                                      \
	__attribute__((cleanup(release_lock), unused)) struct lock *const held_##lock_name = \
		(lock_take(&process.lock_name), &process.lock_name)

/* False in the child of a vfork() or of a raw fork, which runs natively and must take no lock. */
static inline bool is_our_process(void)
{
	return process.pid == KERNEL_CALL(SYS_getpid);
}

/* Not sqrt(), which would bring in libm for errno's sake. */
static inline double square_root(double value)
{
	__asm__("sqrtsd %0, %0" : "+x"(value));
	return value;
}

/* Passes on by how much an entry has changed since it was last reported. A fall wraps around. */
void report_change(struct translator_profile_entry *reported,
		   const struct translator_profile_entry *now,
		   void (*add)(const struct translator_profile_entry *entry));
