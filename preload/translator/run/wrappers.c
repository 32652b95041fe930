/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The functions of the C library that this library stands in front of. In translated code we see
 * the system calls themselves, but between bursts only these tell us of new handlers and changed
 * code.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <threads.h>

#include "preload/common/base/macro.h"
#include "preload/translator/run/library.h"
#include "preload/translator/run/objects.h"
#include "preload/translator/run/signals.h"
#include "preload/translator/run/syscalls.h"
#include "preload/translator/run/threads.h"

#define STARTS_MAX 1024

/* clang-format off */
#define WRAPPED(X) \
	X(sigaction) X(signal) X(sysv_signal) X(__sysv_signal) X(mprotect) X(dlclose) \
	X(pthread_create) X(thrd_create) X(pthread_cancel)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): "name" is declared here */
#define DECLARE_NEXT(name) __typeof__(name) *name;
static struct {
	WRAPPED(DECLARE_NEXT)
} next;

void wrappers_find_next(void)
{
#define FIND_NEXT(name) next.name = dlsym(RTLD_NEXT, #name);
	WRAPPED(FIND_NEXT)
}

/* Other libraries' constructors run before ours. */
#define NEXT(name) ((next.name ? (void)0 : wrappers_find_next()), next.name)

/* The child of a vfork() shares our table of handlers, but not the kernel's. */
static sighandler_t wrap(int number, sighandler_t handler)
{
	if (!library_start())
		return handler;
	PAUSE_TRANSLATION;
	HOLD(counts_lock);
	return signals_wrap(number, handler);
}

static sighandler_t unwrap(sighandler_t handler, sighandler_t own)
{
	return signals_is_wrapper(handler) ? own : handler;
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	sighandler_t own = signals_own_handler(number);
	struct sigaction wrapped;
	int result;

	if (action) {
		wrapped = *action;
		wrapped.sa_handler = wrap(number, action->sa_handler);
	}
	result = NEXT(sigaction)(number, action ? &wrapped : NULL, old);
	if (result == 0 && old)
		old->sa_handler = unwrap(old->sa_handler, own);
	return result;
}

#define WRAP_SIGNAL(name)                                                      \
	EXPORT sighandler_t name(int number, sighandler_t handler)             \
	{                                                                      \
		sighandler_t own = signals_own_handler(number);                \
                                                                               \
		return unwrap(NEXT(name)(number, wrap(number, handler)), own); \
	}

WRAP_SIGNAL(signal)
WRAP_SIGNAL(sysv_signal)
WRAP_SIGNAL(__sysv_signal)

EXPORT int mprotect(void *start, size_t size, int protection)
{
	if (library_start()) {
		PAUSE_TRANSLATION;
		HOLD(code_lock);

		objects_protect(pages_of((uintptr_t)start, size), protection);
	}
	return NEXT(mprotect)(start, size, protection);
}

static void tell_objects(void (*event)(void))
{
	PAUSE_TRANSLATION;
	HOLD(code_lock);

	event();
}

/* Under "simulate" it is enough to look afterwards, for the rare call that ran natively. */
EXPORT int dlclose(void *handle)
{
	bool is_estimate = library_start() && process.policy->is_estimate;
	int result;

	if (is_estimate)
		tell_objects(objects_begin_unloading);
	result = NEXT(dlclose)(handle);
	if (library_start())
		tell_objects(is_estimate ? objects_end_unloading : objects_scan);
	return result;
}

static void adopt_handlers(void)
{
	PAUSE_TRANSLATION;
	HOLD(counts_lock);

	signals_adopt();
}

/* A new thread starts in native code. These take it to its routine by way of translated code. */
static struct start {
	void *_Atomic routine; /* NULL while it is free */
	void *argument;
} starts[STARTS_MAX];

static struct start *claim_start(void *routine, void *argument)
{
	if (!library_start() || !process.translates_all)
		return NULL;
	FOR_EACH(start, starts, STARTS_MAX) {
		void *none = NULL;

		if (atomic_compare_exchange_strong(&start->routine, &none, routine)) {
			start->argument = argument;
			return start;
		}
	}
	return NULL;
}

/* It serves C11's threads too, whose int comes back in the same register. */
static void *start_thread(void *claimed)
{
	struct start *start = claimed;
	void *(*routine)(void *) = start->routine, *argument = start->argument;

	start->routine = NULL;
	library_enter_thread();
	return routine(argument);
}

/* With its first thread, glibc installs a handler over that of our tick. */
static void after_create(struct start *start, bool has_failed)
{
	static atomic_flag has_adopted = ATOMIC_FLAG_INIT;

	if (start && has_failed)
		start->routine = NULL;
	if (library_start() && !atomic_flag_test_and_set(&has_adopted))
		adopt_handlers();
}

EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
			  void *(*routine)(void *), void *argument)
{
	struct start *start = claim_start(routine, argument);
	int result = NEXT(pthread_create)(handle, attributes, start ? start_thread : routine,
					  start ? start : argument);

	after_create(start, result != 0);
	return result;
}

EXPORT int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
	struct start *start = claim_start(routine, argument);
	int result = NEXT(thrd_create)(handle, start ? (thrd_start_t)(void *)start_thread : routine,
				       start ? start : argument);

	after_create(start, result != thrd_success);
	return result;
}

static void *cancel_self(void *unused)
{
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	next.pthread_cancel(pthread_self());
	return NULL;
}

/*
 * The first pthread_cancel() installs glibc's handler and sends its signal in one go. The thread
 * would then be unwound from translated code, and skip its destructors. So a thread of ours makes
 * that first call, harmlessly, and we wrap the handler before it is needed.
 */
static void prepare_for_cancelling(void)
{
	pthread_t handle;
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	if (NEXT(pthread_create)(&handle, NULL, cancel_self, NULL) == 0)
		pthread_join(handle, NULL);
	adopt_handlers();
	pthread_setcancelstate(state, NULL);
}

EXPORT int pthread_cancel(pthread_t handle)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (library_start())
		pthread_once(&once, prepare_for_cancelling);
	return NEXT(pthread_cancel)(handle);
}
