/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/translator/run/threads.h"

#include <asm/prctl.h>
#include <signal.h>

#include "preload/common/base/macro.h"
#include "preload/translator/code/routines.h"
#include "preload/translator/run/signals.h"
#include "preload/translator/run/syscalls.h"
#include "preload/translator/run/traffic.h"

/* The kernel rounds this up to its own tick, which is from 1 to 10 ms. */
#define TICK_NS (4 * NS_PER_MS)
/* SSE, AVX and AVX-512, which Zydis and libc may use. */
#define VECTOR_STATE 0xe6
#define THREAD_ALIGNMENT 4096
#define COLLECTED_AT_ONCE 4

struct process process;
static uintptr_t lowest_thread = UINTPTR_MAX, highest_thread;

static int slot_of(pid_t tid)
{
	for (size_t slot = 0; slot < process.thread_count; slot++)
		if (process.tids[slot] == tid)
			return (int)slot;
	return -1;
}

struct translated_thread *thread_self(void)
{
	int slot = slot_of((pid_t)KERNEL_CALL(SYS_gettid));

	return slot < 0 ? NULL : process.threads[slot];
}

static size_t thread_size(void)
{
	return sizeof(struct translated_thread) + process.policy->thread_state_size;
}

static uint64_t enabled_state(void)
{
	uint32_t low, high;

	__asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
	return low;
}

static void init_context(struct translated_thread *thread)
{
	struct context *context = &thread->context;

	context->self = context;
	context->stack = thread->stack + sizeof(thread->stack);
	context->xsave_area = thread->xsave_area;
	context->xsave_mask = enabled_state() & VECTOR_STATE;
	context->gate = gate;
	context->record = record_access;
	context->look_up[MODE_COUNT] = look_up_counting;
	context->look_up[MODE_TRACE] = look_up_tracing;
	context->landings[MODE_COUNT] = code_cache_landings(MODE_COUNT);
	context->landings[MODE_TRACE] = code_cache_landings(MODE_TRACE);
	syscalls_watch(context);
	traffic_prepare(thread);
}

static void remove_thread(size_t slot)
{
	process.tids[slot] = 0;
	KERNEL_CALL(SYS_munmap, process.threads[slot], thread_size());
	process.threads[slot] = NULL;
}

void thread_collect(struct translated_thread *thread)
{
	if (thread->is_open || KERNEL_CALL(SYS_tgkill, process.pid, thread->tid, 0) == 0)
		return;
	if (thread->timer >= 0)
		KERNEL_CALL(SYS_timer_delete, thread->timer);
	remove_thread(slot_of(thread->tid));
}

/* A thread does not say when it ends, so each new one looks after a few of the others. */
static void collect_some(void)
{
	static size_t next;

	for (size_t i = 0; i < MIN(COLLECTED_AT_ONCE, process.thread_count); i++) {
		struct translated_thread *thread = process.threads[next++ % process.thread_count];

		if (thread)
			thread_collect(thread);
	}
}

struct translated_thread *thread_find_or_add(pid_t tid)
{
	int slot = slot_of(tid);
	struct translated_thread *thread;

	if (slot >= 0)
		return process.threads[slot];
	collect_some();
	slot = slot_of(0);
	if (slot < 0 && process.thread_count == THREADS_MAX)
		return NULL;
	thread = reserve_memory(thread_size());
	if (!thread)
		return NULL;
	lowest_thread = MIN(lowest_thread, (uintptr_t)thread);
	highest_thread = MAX(highest_thread, (uintptr_t)thread);
	thread->tid = tid;
	thread->mode = MODE_NATIVE;
	thread->timer = -1;
	init_context(thread);
	if (slot < 0)
		slot = (int)process.thread_count++;
	process.threads[slot] = thread;
	process.tids[slot] = tid;
	return thread;
}

void threads_drop_all(void)
{
	for (size_t slot = 0; slot < process.thread_count; slot++)
		if (process.threads[slot])
			remove_thread(slot);
	process.thread_count = 0;
}

static void create_timer(struct translated_thread *thread)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL };

	event._sigev_un._tid = thread->tid;
	if (process.may_tick && signals_take_tick())
		KERNEL_CALL(SYS_timer_create, clock_of_thread(thread->tid), &event, &thread->timer);
}

void thread_set_ticking(struct translated_thread *thread, bool is_ticking)
{
	struct timespec period = clock_timespec(is_ticking ? TICK_NS : 0);

	if (thread->is_ticking == is_ticking)
		return;
	if (thread->timer < 0)
		create_timer(thread);
	thread->is_ticking = is_ticking;
	KERNEL_CALL(SYS_timer_settime, thread->timer, 0, (&(struct itimerspec){ period, period }),
		    NULL);
}

/* A new thread inherits its creator's gs, and that thread may have ended since. */
static bool was_ever_ours(uintptr_t gs)
{
	return gs % THREAD_ALIGNMENT == 0 && gs >= lowest_thread && gs <= highest_thread;
}

bool thread_take_gs(struct translated_thread *thread)
{
	uintptr_t gs = 0;

	KERNEL_CALL(SYS_arch_prctl, ARCH_GET_GS, &gs);
	if (gs == (uintptr_t)thread)
		return true;
	return (gs == 0 || was_ever_ours(gs)) &&
	       KERNEL_CALL(SYS_arch_prctl, ARCH_SET_GS, thread) == 0;
}

/* Signals are blocked first, or a tick might come in between and enter translated code again. */
struct pause pause_translation(void)
{
	struct pause pause = { 0 };

	KERNEL_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &(uint64_t){ UINT64_MAX }, &pause.signal_mask,
		    sizeof(uint64_t));
	pause.was_inside = translation_leave();
	return pause;
}

void resume_translation(const struct pause *pause)
{
	struct translated_thread *thread = pause->was_inside ? thread_self() : NULL;

	if (thread && thread_take_gs(thread)) {
		thread->context.is_inside = true;
		translation_enter();
	}
	KERNEL_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &pause->signal_mask, NULL, sizeof(uint64_t));
}
