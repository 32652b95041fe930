/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stddef.h>

/*
 * The limit on open files holds for each table of descriptors, and is the application's to set. So
 * where the sampler's table is too small for all threads' counters, it gets annexes: threads that
 * each have a table of their own, and do nothing but use it on the sampler's behalf.
 *
 * All of this is for the sampler.
 */

/* Tables are numbered from this one. Those after it are the annexes'. */
#define SAMPLERS_TABLE 0

/* Call it first: a forked child has none of its parent's. */
void annexes_forget(void);

size_t annexes_count(void);

/* 0 or -errno. */
int annexes_add(void);

/* Calls the function in the thread that has this table, and waits for it. */
void annexes_call(size_t table, void (*function)(void *argument), void *argument);

void annexes_follow_credentials(void);

/* What is still open in their tables is closed. */
void annexes_stop(void);
