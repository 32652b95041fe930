/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/threads/threads.h"

#include <sched.h>
#include <threads.h>

#include "preload/common/base/build_id.h"
#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/lib/bind/loader.h"
#include "preload/lib/os/guest.h"

static struct thread_slot *_Atomic slots;
USED_AT_STARTUP static const struct thread_observer *_Atomic observer;
/* Not a flag, since other libraries' fork handlers may start threads before ours has run. */
static _Atomic pid_t followed_process;
static atomic_bool mpi_in_use;
static pthread_mutex_t adoption = PTHREAD_MUTEX_INITIALIZER;

/* Threads whose end runs thread_ends(), counted from before they start. */
USED_AT_STARTUP static atomic_uint watched_count;
USED_AT_STARTUP static pthread_key_t end_key;
USED_AT_STARTUP static pthread_once_t end_key_once = PTHREAD_ONCE_INIT;

static THREAD_LOCAL struct thread_slot *own_slot;
static THREAD_LOCAL bool watched, ignored, creating_for_mpi;

struct thread_slot *threads_first(void)
{
	return atomic_load(&slots);
}

static struct thread_slot *claim_slot(void)
{
	struct thread_slot *slot;

	for (slot = threads_first(); slot; slot = slot->next) {
		enum slot_state expected = SLOT_FREE;

		if (slot->state == SLOT_FREE &&
		    atomic_compare_exchange_strong(&slot->state, &expected, SLOT_CLAIMED))
			return slot;
	}
	slot = runtime_alloc(sizeof(*slot));
	if (!slot)
		return NULL;
	slot->state = SLOT_CLAIMED;
	slot->next = threads_first();
	while (!atomic_compare_exchange_weak(&slots, &slot->next, slot))
		continue;
	return slot;
}

static void occupy(struct thread_slot *slot, pid_t tid, uint64_t born_ns)
{
	slot->thread.tid = tid;
	slot->thread.role = tid == getpid() ? THREAD_MAIN : THREAD_OTHER;
	slot->born_ns = born_ns;
	slot->state = SLOT_LIVE;
}

static struct thread_slot *adopt(pid_t tid)
{
	struct thread_slot *slot;

	pthread_mutex_lock(&adoption);
	for (slot = threads_first(); slot; slot = slot->next)
		if (slot->state == SLOT_LIVE && slot->thread.tid == tid)
			break;
	if (!slot && (slot = claim_slot()))
		occupy(slot, tid, 0);
	pthread_mutex_unlock(&adoption);
	return slot;
}

static void thread_ends(void *unused)
{
	KEEP_ERRNO;
	const struct thread_observer *told = observer;

	if (own_slot) {
		cpulist_of_thread(&own_slot->final_place.affinity, 0);
		own_slot->final_place.cpu = sched_getcpu();
		own_slot->final_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		own_slot->ended_ns = clock_now();
		own_slot->state = SLOT_ENDED;
	} else {
		/* Later destructors must not bring it back. */
		ignored = true;
	}
	if (atomic_fetch_sub(&watched_count, 1) == 1 && told)
		told->last_ends();
	else if (told)
		told->ended();
}

static void create_end_key(void)
{
	pthread_key_create(&end_key, thread_ends);
}

static void watch_this_thread(bool counted_already)
{
	if (watched)
		return;
	watched = true;
	watched_count += !counted_already;
	pthread_once(&end_key_once, create_end_key);
	pthread_setspecific(end_key, &end_key);
}

void threads_init(const struct thread_observer *given)
{
	observer = given;
	watch_this_thread(false);
}

static struct thread *adopt_this_thread(void)
{
	KEEP_ERRNO;

	own_slot = adopt(thread_id());
	if (!own_slot)
		return NULL;
	watch_this_thread(false);
	if (observer)
		observer->began();
	return &own_slot->thread;
}

struct thread *runtime_this_thread(void)
{
	if (LIKELY(own_slot))
		return &own_slot->thread;
	return ignored ? NULL : adopt_this_thread();
}

static bool is_following(void)
{
	return followed_process && followed_process == getpid();
}

void threads_follow(void)
{
	AUTO_CLOSEDIR DIR *tasks = is_following() ? NULL : opendir("/proc/self/task");
	const struct dirent *entry;
	uint64_t tid;

	/* The numbers are checked, as /proc may be that of another PID namespace. */
	while (tasks && (entry = readdir(tasks)))
		if (text_to_u64(entry->d_name, &tid) == 0 && thread_exists((pid_t)tid))
			adopt((pid_t)tid);
	followed_process = getpid();
	runtime_this_thread();
}

void threads_take_lead(void)
{
	struct thread *lead = runtime_this_thread();

	if (!lead)
		return;
	FOR_EACH_SLOT(slot)
		if (slot->thread.role == THREAD_MAIN)
			slot->thread.role = THREAD_OTHER;
	lead->role = THREAD_MAIN;
}

void threads_creating_for_mpi(bool on)
{
	mpi_in_use = true;
	creating_for_mpi = on;
}

void threads_ignore_this_one(void)
{
	ignored = true;
}

void threads_forked(void)
{
	pthread_mutex_init(&adoption, NULL);
	FOR_EACH_SLOT(slot) {
		slot->account = NULL;
		slot->state = SLOT_FREE;
	}
	if (own_slot)
		occupy(own_slot, getpid(), 0);
	followed_process = 0;
	mpi_in_use = ignored = creating_for_mpi = watched = false;
	watched_count = 0;
	watch_this_thread(false);
}

static void *start_application_thread(void *argument)
{
	struct thread_slot *slot = argument;
	void *(*routine)(void *) = slot->start_routine;
	void *routine_argument = slot->start_argument;

	own_slot = slot;
	occupy(slot, thread_id(), clock_now());
	watch_this_thread(true);
	if (observer)
		observer->began();
	errno = 0;
	return routine(routine_argument);
}

static void *start_mpi_thread(void *argument)
{
	struct thread_slot *slot = argument;
	void *(*routine)(void *) = slot->start_routine;
	void *routine_argument = slot->start_argument;

	ignored = true;
	slot->state = SLOT_FREE;
	return routine(routine_argument);
}

/* Stops with 1 at an MPI's library that holds the address, and with -1 at any other that does. */
static int classify_owner(struct dl_phdr_info *object, size_t size, void *address)
{
	static const char *const libraries[] = {
		"libmpi.",   "libmpi_", "libmpich", "libopen-pal", "libopen-rte",
		"libpmi",    "libucs",	"libucp",   "libuct",	   "libucc",
		"libfabric", "libpsm",	"libhcoll", "mca_",
	};

	if (!object_holds(object, (uintptr_t)address))
		return 0;
	FOR_EACH(library, libraries, ARRAY_SIZE(libraries))
		if (text_starts_with(text_base_name(object->dlpi_name), *library))
			return 1;
	return -1;
}

int threads_create_unseen(pthread_t *handle, const pthread_attr_t *attributes,
			  void *(*routine)(void *), void *argument)
{
	static __typeof__(pthread_create) *_Atomic next;

	if (!next)
		next = runtime_next_symbol("pthread_create");
	return next ? next(handle, attributes, routine, argument) : EAGAIN;
}

EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
			  void *(*routine)(void *), void *argument)
{
	struct thread_slot *slot = is_following() ? claim_slot() : NULL;
	bool for_mpi;
	int err;

	if (!slot)
		return threads_create_unseen(handle, attributes, routine, argument);
	for_mpi = creating_for_mpi || ignored ||
		  (mpi_in_use && loader_for_each(classify_owner, (void *)routine) > 0);
	slot->start_routine = routine;
	slot->start_argument = argument;
	watched_count += !for_mpi;
	err = threads_create_unseen(handle, attributes,
				    for_mpi ? start_mpi_thread : start_application_thread, slot);
	if (err) {
		watched_count -= !for_mpi;
		slot->state = SLOT_FREE;
	}
	return err;
}

/* The C library's own would pass by pthread_create(). An int comes back where a pointer does. */
EXPORT int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
	int err = pthread_create(handle, NULL, (void *(*)(void *))(void *)routine, argument);

	if (err == 0)
		return thrd_success;
	return err == ENOMEM ? thrd_nomem : thrd_error;
}
