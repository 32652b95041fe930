/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/bind/hook.h"

/* Following the dynamic loader: which objects come and go, and what they define. */

/* What a part of the library wants to know of each object, before any of its code has run. */
struct loader_client {
	void (*object_loaded)(const struct image *image);
	/* Some slots could not be changed, so some calls may go past the hooks. May be NULL. */
	void (*calls_may_pass)(void);
};

#define DEFINE_LOADER_CLIENT(name)                            \
	static const struct loader_client *const name##_entry \
		__attribute__((used, section("dramtally_loader_clients"))) = &(name)

/*
 * Shows the clients the objects that have come since the last call. All of them must have been
 * relocated, and none may be unloaded meanwhile. That holds while a library's initialisers run.
 * Returns whether new hooks were made.
 */
bool loader_catch_up(void);

/*
 * The definition that the loader would have found for each of these names, had we not defined it.
 * Only for names that the C library has, and so that are never in a scope of their own. It takes no
 * lock and touches no thread-local data.
 */
void loader_find_next(const char *const *names, void **definitions, size_t count);

/* The same for a name that may be missing, among the objects that came with the program. */
void *loader_find_global(const char *name);

/* A function of the vDSO, or NULL. */
void *loader_find_in_vdso(const char *name);
