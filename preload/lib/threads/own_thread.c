/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/threads/own_thread.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "preload/common/base/macro.h"
#include "preload/lib/bind/loader.h"
#include "preload/lib/os/credentials.h"
#include "preload/lib/os/guest.h"

#define STACK_BYTES ((size_t)192 << 10)
/* With more than this between them, the thread pointer and our variables get a mapping each. */
#define STORAGE_GAP_MAX ((size_t)256 << 10)
#define THREAD_FLAGS                                                                        \
	(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | \
	 CLONE_SETTLS)

static THREAD_LOCAL bool is_own_thread;

static int run(void *argument)
{
	struct own_thread *thread = argument;

	is_own_thread = true;
	float_state_reset();
	KERNEL_CALL(SYS_prctl, PR_SET_NAME, thread->name);
	thread->main(thread->argument);
	futex_advance(&thread->ended);
	return 0;
}

#ifdef __SANITIZE_THREAD__

#include <pthread.h>

/* ThreadSanitizer can check only the threads that it has made. */
static long create(struct own_thread *thread)
{
	static __typeof__(pthread_create) *its_create;
	pthread_t handle;
	clockid_t clock;

	loader_find_next((const char *[]){ "pthread_create" }, (void **)&its_create, 1);
	if (its_create(&handle, NULL, (void *(*)(void *))(void *)run, thread) != 0)
		return -EAGAIN;
	pthread_getcpuclockid(handle, &clock);
	pthread_detach(handle);
	return ~clock >> 3;
}

#else

static char *thread_pointer(void)
{
	char *pointer;

#ifdef __x86_64__
	__asm__("mov %%fs:0, %0" : "=r"(pointer));
#else
	__asm__("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
	return pointer;
}

static char *reserve(struct own_mapping *mapping, size_t size)
{
	char *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

	if (start == MAP_FAILED)
		return NULL;
	*mapping = (struct own_mapping){ start, size };
	return start;
}

/*
 * Our thread-local variables lie at a fixed distance from the thread pointer, with the program's
 * in between. Only the pages at either end are mapped. Returns the new thread pointer, or NULL.
 */
static char *map_storage(struct own_mapping storage[2], size_t page)
{
	ptrdiff_t offset = (char *)&is_own_thread - thread_pointer();
	size_t distance = roundup((size_t)(offset < 0 ? -offset : offset), page);
	size_t end_size = 3 * page, size = distance + 2 * page;
	char *start = reserve(&storage[0], size), *pointer;

	if (!start)
		return NULL;
	if (size > 2 * end_size + STORAGE_GAP_MAX) {
		munmap(start + end_size, size - 2 * end_size);
		storage[0].size = end_size;
		storage[1] = (struct own_mapping){ start + size - end_size, end_size };
	}
	FOR_EACH(part, storage, 2)
		if (part->size && mprotect(part->start, part->size, PROT_READ | PROT_WRITE) < 0)
			return NULL;
	pointer = start + page + (offset < 0 ? distance : 0);
	*(char **)pointer = pointer; /* as x86-64 wants it */
	return pointer;
}

static long create(struct own_thread *thread)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *pointer = map_storage(thread->storage, page);
	char *guard = reserve(&thread->stack, page + STACK_BYTES);

	if (!pointer || !guard || mprotect(guard + page, STACK_BYTES, PROT_READ | PROT_WRITE) < 0)
		return -ENOMEM;
	return kernel_clone(run, thread, guard + page + STACK_BYTES, THREAD_FLAGS, pointer);
}

#endif

static void unmap(struct own_thread *thread)
{
	struct own_mapping mappings[] = { thread->stack, thread->storage[0], thread->storage[1] };

	FOR_EACH(mapping, mappings, ARRAY_SIZE(mappings))
		if (mapping->size)
			munmap(mapping->start, mapping->size);
}

/*
 * A real-time thread never yields to another of its own priority. So ours go one above it if they
 * may, and otherwise live on the share that the kernel keeps for ordinary threads.
 */
static void escape_starvation(pid_t tid)
{
	long policy = KERNEL_CALL(SYS_sched_getscheduler, tid);
	struct sched_param parameters = { 0 };

	if (policy != SCHED_FIFO && policy != SCHED_RR)
		return;
	KERNEL_CALL(SYS_sched_getparam, tid, &parameters);
	parameters.sched_priority++;
	if (KERNEL_CALL(SYS_sched_setscheduler, tid, policy, &parameters) < 0)
		KERNEL_CALL(SYS_sched_setscheduler, tid, SCHED_OTHER, &(struct sched_param){ 0 });
}

int own_thread_start(struct own_thread *thread, const char *name, void (*main)(void *),
		     void *argument)
{
	sigset_t all, before;
	long tid;

	*thread = (struct own_thread){ name, main, argument, .started = true,
				       .credentials_version = credentials_version() };
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	tid = create(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (tid < 0) {
		thread->started = false;
		unmap(thread);
		return (int)tid;
	}
	thread->tid = (pid_t)tid;
	if (!is_own_thread)
		escape_starvation(thread->tid);
	return 0;
}

bool own_thread_join(struct own_thread *thread, uint64_t deadline)
{
	const struct timespec pause = clock_timespec(NS_PER_MS / 50);

	if (!thread->started)
		return true;
	if (!futex_wait(&thread->ended, 0, deadline))
		return false;
	/* Until it is gone it has its stack, and unshare() counts it. */
	while (thread_exists(thread->tid)) {
		if (clock_now() >= deadline)
			return false;
		nanosleep(&pause, NULL);
	}
	thread->started = false;
	unmap(thread);
	return true;
}

void own_thread_follow_credentials(struct own_thread *thread)
{
	unsigned int version = credentials_version();

	if (thread->credentials_version == version)
		return;
	credentials_adopt();
	thread->credentials_version = version;
	futex_wake(&thread->credentials_version);
}

void own_thread_await_credentials(struct own_thread *thread, uint64_t deadline)
{
	unsigned int seen;

	while (own_thread_is_running(thread) &&
	       (seen = thread->credentials_version) != credentials_version() &&
	       futex_wait(&thread->credentials_version, seen, deadline))
		continue;
}
