/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/threads/own_thread.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#include "preload/common/base/macro.h"
#include "preload/lib/bind/loader.h"
#include "preload/lib/os/guest.h"
#include "preload/lib/threads/threads.h"

#define STACK_BYTES ((size_t)256 << 10)

static void *run(void *argument)
{
	struct own_thread *thread = argument;

	thread->tid = thread_id();
	threads_ignore_this_one();
	prctl(PR_SET_NAME, thread->name);
	thread->main(thread->argument);
	futex_advance(&thread->ended);
	return NULL;
}

/* glibc takes the application's thread-local data out of every thread's stack. */
static int add_thread_local_bytes(struct dl_phdr_info *object, size_t size, void *sum)
{
	FOR_EACH(segment, object->dlpi_phdr, object->dlpi_phnum)
		if (segment->p_type == PT_TLS)
			*(size_t *)sum += segment->p_memsz + segment->p_align;
	return 0;
}

int own_thread_start(struct own_thread *thread, const char *name, void (*main)(void *),
		     void *argument)
{
	size_t stack_bytes = STACK_BYTES;
	pthread_attr_t attributes;
	sigset_t all, before;
	int err;

	*thread = (struct own_thread){ name, main, argument };
	loader_for_each(add_thread_local_bytes, &stack_bytes);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, stack_bytes);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = threads_create_unseen(&thread->handle, &attributes, run, thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	thread->started = err == 0;
	return -err;
}

bool own_thread_join(struct own_thread *thread, uint64_t deadline)
{
	if (!thread->started)
		return true;
	if (!futex_wait(&thread->ended, 0, deadline))
		return false;
	pthread_join(thread->handle, NULL);
	thread->started = false;
	/* pthread_join() returns a moment before unshare() would agree that the thread is gone. */
	while (thread_exists(thread->tid) && clock_now() < deadline)
		sched_yield();
	return true;
}
