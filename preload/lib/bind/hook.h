/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "preload/lib/bind/image.h"

/*
 * How we see calls without choosing where they go.
 *
 * We export no name of MPI or OpenMP. Instead each definition that we want to see gets a hook: a
 * stub of its own, whose address replaces the function's in the defining library's symbol table.
 * The loader then resolves references as it always would, by scope, version and time of binding.
 * If it picks that definition, the caller gets the stub, and the stub leads to that definition and
 * no other. So does dlsym(). Slots that the loader had filled before we came are changed likewise,
 * if they hold the function's address. Thus a function still has one address, and nothing is
 * defined that was not defined before.
 *
 * A stub jumps to its hook's route. That is either the function itself, and then a call costs two
 * instructions and touches nothing, or a wrapper, which takes the hook as a further argument.
 */
struct hook {
	void *callee;
	void *_Atomic route;
	struct hook *_Atomic self;     /* NULL while the hook is free */
	const struct library *library; /* NULL for a callback */
	const ElfW(Sym) * symbol;
	unsigned int function; /* a number that tells the wrapper which function this is */
};

#define LIBRARIES_MAX 256

/* An object that has hooks. */
struct library {
	struct image image;
	unsigned int index; /* below LIBRARIES_MAX. Once it is unloaded, another may have it */
	uint64_t serial;    /* which no other ever has */
};

/*
 * The hook travels in the first floating-point register. No function that we wrap has an argument
 * there, so the others all stay where they are.
 */
typedef double hook_argument;

static inline const struct hook *hook_from(hook_argument argument)
{
	const struct hook *hook;

	__builtin_memcpy(&hook, &argument, sizeof(argument));
	return hook;
}

/* These are for when the loader's lock is held, or the process is starting. */

/* NULL if there are too many. */
struct library *library_for(const struct image *image);

/*
 * Hooks each definition of a name in the library. Without a wrapper, calls go straight on until
 * hooks_route() says otherwise. False if there is a definition that cannot be hooked.
 */
bool hook_definitions(struct library *library, const char *name, unsigned int function,
		      void *wrapper);

/* Ends a round of hook_definitions(). Returns whether there are new hooks. */
bool hooks_commit(void);

/* Changes an object's slots that lead past a hook. False if one cannot be written. */
bool hooks_redirect_slots(struct image *image);

/* Frees the hooks of the libraries that are no longer among these objects. */
void hooks_forget_unloaded(bool (*is_loaded)(const struct image *image));

/* The rest is safe in any thread. */

/* Sends a library's calls to the wrappers that "choose" gives; where that is NULL, straight on. */
void hooks_route(const struct library *library, void *(*choose)(unsigned int function));

/* The same for the hooks of all libraries whose functions have the numbers in a range. */
void hooks_route_functions(unsigned int first, unsigned int end, void *wrapper);

/* From now on all calls go straight on, and no more hooks are made. */
void hooks_stand_down(void);
bool hooks_have_stood_down(void);

/* A stub that leads through a wrapper to one of the program's callbacks; at worst, the callback. */
void *hook_callback(void *callback, void *wrapper);

/* The function behind a stub. Any other address is returned as it is. */
const void *hook_see_through(const void *address);

/* Gives a result of dladdr() the name that it would have had, if the address is in a callee. */
void hook_name_address(const void *address, Dl_info *info);
