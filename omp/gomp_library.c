/* SPDX-License-Identifier: BSD-3-Clause */
#include "omp/gomp_library.h"

#include <dlfcn.h>
#include <link.h>

#include "preload/lib/api/stopwatch.h"
#include "preload/lib/bind/loader.h"
#include "preload/lib/os/guest.h"

/* Every runtime has it, and we do not define it. */
#define LANDMARK "GOMP_critical_start"

/* The program or a library that has called us. */
struct caller {
	struct caller *next;
	uintptr_t start;
	uintptr_t size;
	const char *path;
	bool has_library;
	struct gomp_library library;
};

static struct caller *_Atomic callers;

static const char names[FUNCTION_COUNT][48] = {
#define ENTRY(kind, name, arguments) #name,
#include "omp/gomp.def"
};

/* Widens caller->start to the segment that holds it. */
static int find_segment(struct dl_phdr_info *object, size_t size, void *data)
{
	struct caller *caller = data;

	FOR_EACH(segment, object->dlpi_phdr, object->dlpi_phnum) {
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;

		if (segment->p_type != PT_LOAD || caller->start - start >= segment->p_memsz)
			continue;
		caller->start = start;
		caller->size = segment->p_memsz;
		caller->path = object->dlpi_name;
		return 1;
	}
	return 0;
}

static struct link_map *object_of(const void *address)
{
	struct link_map *object = NULL;
	Dl_info unused;

	if (address)
		dladdr1(address, &unused, (void **)&object, RTLD_DL_LINKMAP);
	return object;
}

static struct link_map *runtime_needed_by(const char *path)
{
	void *handle = path && *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	struct link_map *runtime = handle ? object_of(dlsym(handle, LANDMARK)) : NULL;

	if (handle)
		dlclose(handle);
	return runtime;
}

/* A runtime that is open to all takes the place of the caller's own, if it was there first. */
static struct link_map *runtime_bound_to(const char *path)
{
	struct link_map *global = object_of(dlsym(RTLD_DEFAULT, LANDMARK));
	struct link_map *own = runtime_needed_by(path);

	for (const struct link_map *older = own; older; older = older->l_prev)
		if (older == global)
			return global;
	return own ?: global;
}

/*
 * All at once, since a worker that had to take the loader's lock would wait for ever if its
 * primary were in a constructor. The handle is kept, so that the runtime stays where it is.
 */
static bool load(struct gomp_library *library, const struct link_map *runtime)
{
	void *handle = runtime ? dlopen(runtime->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;

	if (!handle)
		return false;
	for (int i = 0; i < FUNCTION_COUNT; i++)
		library->functions[i] = dlsym(handle, names[i]);
	library->thread_number = dlsym(handle, "omp_get_thread_num");
	library->team_size = dlsym(handle, "omp_get_num_threads");
	return library->thread_number && library->team_size;
}

static bool holds(const struct caller *caller, uintptr_t code)
{
	return code - caller->start < caller->size;
}

static struct caller *add_caller(uintptr_t code)
{
	KEEP_ERRNO;
	struct caller *caller = runtime_alloc(sizeof(*caller));

	if (!caller)
		return NULL;
	caller->start = code;
	caller->size = 1; /* for code that was made at run time */
	loader_for_each(find_segment, caller);
	if (!holds(caller, (uintptr_t)add_caller)) {
		caller->has_library = load(&caller->library, runtime_bound_to(caller->path));
		dlerror();
	}
	LIST_PUSH(callers, caller);
	return caller;
}

const struct gomp_library *gomp_library_of(uintptr_t code)
{
	const struct caller *caller = callers;

	while (caller && !holds(caller, code))
		caller = caller->next;
	if (UNLIKELY(!caller))
		caller = add_caller(code);
	return caller && caller->has_library ? &caller->library : NULL;
}

void *gomp_function_anywhere(enum gomp_function function)
{
	return runtime_next_symbol(names[function]);
}
