/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/bind/loader.h"

#include <dlfcn.h>

#include "preload/common/base/build_id.h"
#include "preload/common/base/clock.h"
#include "preload/common/base/text.h"
#include "preload/lib/api/runtime.h"
#include "preload/lib/os/guest.h"

static pthread_mutex_t fork_guard = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool is_forking;

/*
 * Other libraries' fork handlers run while the guard is held. They may start a thread, or wait for
 * one that needs the guard, so nobody waits for it without end.
 */
static bool take_guard(void)
{
	struct timespec deadline = clock_timespec(clock_ns(CLOCK_REALTIME) + NS_PER_SECOND);

	return !is_forking && pthread_mutex_timedlock(&fork_guard, &deadline) == 0;
}

int loader_for_each(int (*visit)(struct dl_phdr_info *, size_t, void *), void *argument)
{
	bool has_guard = take_guard();
	int result = dl_iterate_phdr(visit, argument);

	if (has_guard)
		pthread_mutex_unlock(&fork_guard);
	return result;
}

void loader_before_fork(void)
{
	pthread_mutex_lock(&fork_guard);
	is_forking = true;
}

void loader_after_fork(void)
{
	is_forking = false;
	pthread_mutex_unlock(&fork_guard);
}

/* A failed look-up must not show in the application's next dlerror(). */
static void *look_up(void *handle, const char *name)
{
	void *symbol = dlsym(handle, name);

	if (!symbol)
		dlerror();
	return symbol;
}

void *loader_next_global(const char *name)
{
	return look_up(RTLD_NEXT, name);
}

bool loader_has_before_us(const char *name)
{
	return look_up(RTLD_DEFAULT, name) && !look_up(RTLD_NEXT, name);
}

struct name_list {
	struct arena arena;
	struct name {
		const char *text;
		struct name *next;
	} * first, **last;
	bool past_ours;
};

static int list_later_object(struct dl_phdr_info *object, size_t size, void *argument)
{
	struct name_list *list = argument;
	struct name *name;

	if (!list->past_ours) {
		list->past_ours = object_holds(object, (uintptr_t)list_later_object);
		return 0;
	}
	name = ARENA_NEW(&list->arena, struct name, 1);
	if (!name || !(name->text = arena_strndup(&list->arena, object->dlpi_name, PATH_MAX)))
		return 1;
	*list->last = name;
	list->last = &name->next;
	return 0;
}

bool loader_is_ours(const void *symbol)
{
	Dl_info ours, its;

	return dladdr(&fork_guard, &ours) && dladdr(symbol, &its) &&
	       ours.dli_fbase == its.dli_fbase;
}

/* The handle of the library that has the symbol stays open, so that the address stays good. */
static void *find_in_local_scopes(const char *name)
{
	struct name_list list = { .last = &list.first };
	void *symbol = NULL;

	loader_for_each(list_later_object, &list);
	for (const struct name *object = list.first; object && !symbol; object = object->next) {
		void *handle = dlopen(object->text, RTLD_LAZY | RTLD_NOLOAD);

		symbol = handle ? look_up(handle, name) : NULL;
		if (symbol && loader_is_ours(symbol))
			symbol = NULL;
		if (handle && !symbol)
			dlclose(handle);
	}
	dlerror();
	arena_free(&list.arena);
	return symbol;
}

void *runtime_next_symbol(const char *name)
{
	KEEP_ERRNO;
	void *symbol = loader_next_global(name);

	return symbol ? symbol : find_in_local_scopes(name);
}
