/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/threads/threads.h"

#include <sched.h>

#include "preload/common/base/text.h"
#include "preload/lib/bind/objects.h"
#include "preload/lib/os/alloc.h"
#include "preload/lib/os/futex.h"
#include "preload/lib/os/guest.h"
#include "preload/lib/os/procfs.h"

static struct thread_slot *_Atomic slots;
static const struct thread_observer *_Atomic observer;
/* Not a flag, since other libraries' fork handlers may start threads before ours has run. */
static _Atomic pid_t followed_process;
static atomic_bool mpi_in_use;
static struct lock adoption;

/* Its destructor tells us of a thread's end. */
static pthread_key_t end_key;
static atomic_bool has_end_key;

static THREAD_LOCAL struct thread_slot *own_slot;
static THREAD_LOCAL bool ignored, creating_for_mpi;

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
	slot = alloc_forever(sizeof(*slot));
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

	lock_take(&adoption);
	for (slot = threads_first(); slot; slot = slot->next)
		if (slot->state == SLOT_LIVE && slot->thread.tid == tid)
			break;
	if (!slot && (slot = claim_slot()))
		occupy(slot, tid, 0);
	lock_release(&adoption);
	return slot;
}

static void thread_ends(void *unused)
{
	if (!own_slot)
		return;
	cpulist_of_thread(&own_slot->final_place.affinity, 0);
	own_slot->final_place.cpu = sched_getcpu();
	own_slot->final_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	own_slot->ended_ns = clock_now();
	own_slot->state = SLOT_ENDED;
	observer->ended();
}

static void announce_this_thread(void)
{
	if (has_end_key)
		pthread_setspecific(end_key, &end_key);
	observer->began();
}

static struct thread *adopt_this_thread(void)
{
	AS_GUEST;

	own_slot = observer ? adopt(thread_id()) : NULL;
	if (!own_slot)
		return NULL;
	announce_this_thread();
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

static void adopt_older(pid_t tid)
{
	adopt(tid);
}

void threads_follow(const struct thread_observer *given)
{
	observer = given;
	if (!has_end_key)
		has_end_key = pthread_key_create(&end_key, thread_ends) == 0;
	if (!is_following())
		procfs_for_each_thread(adopt_older);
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

void threads_forked(void)
{
	adoption = (struct lock){ 0 };
	FOR_EACH_SLOT(slot) {
		slot->counters = NULL;
		slot->state = SLOT_FREE;
	}
	if (own_slot)
		occupy(own_slot, getpid(), 0);
	followed_process = 0;
	mpi_in_use = ignored = creating_for_mpi = false;
}

static void *start_application_thread(void *argument)
{
	struct thread_slot *slot = argument;
	void *(*routine)(void *) = slot->start_routine;
	void *routine_argument = slot->start_argument;

	own_slot = slot;
	occupy(slot, thread_id(), clock_now());
	announce_this_thread();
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

static bool is_in_mpi_library(void *(*routine)(void *))
{
	static const char libraries[][12] = {
		"libmpi.",   "libmpi_", "libmpich", "libopen-pal", "libopen-rte",
		"libpmi",    "libucs",	"libucp",   "libuct",	   "libucc",
		"libfabric", "libpsm",	"libhcoll", "mca_",
	};
	const struct object *object = objects_find((uintptr_t)routine);

	FOR_EACH(library, libraries, ARRAY_SIZE(libraries))
		if (object && text_starts_with(object->name, *library))
			return true;
	return false;
}

/* Puts a start of ours in front of the thread's. Returns its slot; NULL if it is not followed. */
static struct thread_slot *divert(void *(**routine)(void *), void **argument)
{
	struct thread_slot *slot = is_following() ? claim_slot() : NULL;

	if (!slot)
		return NULL;
	slot->start_routine = *routine;
	slot->start_argument = *argument;
	*argument = slot;
	*routine = creating_for_mpi || ignored || (mpi_in_use && is_in_mpi_library(*routine))
			   ? start_mpi_thread
			   : start_application_thread;
	return slot;
}

int threads_create(__typeof__(pthread_create) *create, pthread_t *handle,
		   const pthread_attr_t *attributes, void *(*routine)(void *), void *argument)
{
	struct thread_slot *slot = divert(&routine, &argument);
	int err = create(handle, attributes, routine, argument);

	if (slot && err)
		slot->state = SLOT_FREE;
	return err;
}

/* The routine's int comes back in the register in which a pointer does. */
int threads_create_c11(__typeof__(thrd_create) *create, thrd_t *handle, thrd_start_t routine,
		       void *argument)
{
	void *(*start)(void *) = (void *)routine;
	struct thread_slot *slot = divert(&start, &argument);
	int result = create(handle, (void *)start, argument);

	if (slot && result != thrd_success)
		slot->state = SLOT_FREE;
	return result;
}
