/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/translator/run/translator.h"

/*
 * The signal of a thread's timer is the one that glibc keeps for setuid() in threads. A program can
 * neither block it, wait for it nor handle it through glibc, so all of the program's own stay its
 * own.
 */
#define TICK_SIGNAL 33

/* The calling thread, if it is known. It takes no lock and calls nothing outside this library. */
struct translated_thread *thread_self(void);

/* These need counts_lock. */

/* NULL if there is no room for it. */
struct translated_thread *thread_find_or_add(pid_t tid);
void thread_set_ticking(struct translated_thread *thread, bool is_ticking);
/* Frees it, if it has ended and nobody reads it. */
void thread_collect(struct translated_thread *thread);
/* In a forked child, which has none of them. */
void threads_drop_all(void);

/* Points gs at the calling thread's context. False if the program has a use of its own for gs. */
bool thread_take_gs(struct translated_thread *thread);

/*
 * For code of ours that the program calls, and that takes locks. To the end of the scope, it runs
 * natively and with all signals blocked.
 */
struct pause {
	uint64_t signal_mask;
	bool was_inside;
};

struct pause pause_translation(void);
void resume_translation(const struct pause *pause);

#define PAUSE_TRANSLATION                                                                     \
	__attribute__((cleanup(resume_translation), unused)) struct pause translation_pause = \
		pause_translation()
