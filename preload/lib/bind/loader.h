/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <link.h>
#include <stdbool.h>

/*
 * Our own threads never call dlsym() or dladdr(): a library's constructor may be waiting for them
 * while it holds the lock that those take. dl_iterate_phdr() takes another.
 */

/* dl_iterate_phdr(), kept apart from fork(), whose child would inherit the loader's lock. */
int loader_for_each(int (*visit)(struct dl_phdr_info *, size_t, void *), void *argument);
void loader_before_fork(void);
void loader_after_fork(void);

/* Does a library or program that comes before us, and none after us, define this? */
bool loader_has_before_us(const char *name);

bool loader_is_ours(const void *symbol);

/* The next definition in the global scope alone, which is quick when there is none. */
void *loader_next_global(const char *name);
