/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * A handler must see the program's own registers, and unwinding from it must find the program's own
 * code. So each handler is replaced by one of ours, which recovers that state and then calls it.
 * The flags and the mask of the action stay as the program gave them.
 *
 * All but signals_own_handler() need counts_lock.
 */

/* Notes a handler that is about to be installed, and returns what to install instead. */
sighandler_t signals_wrap(int number, sighandler_t handler);

/* The program's handler that ours stands for at present. */
sighandler_t signals_own_handler(int number);
bool signals_is_wrapper(sighandler_t handler);

/* The system call rt_sigaction. */
long signals_change_action(int number, uintptr_t action, uintptr_t old_action, size_t set_size);

/* Wraps the handlers that were installed out of our sight, by glibc itself or by a system call. */
void signals_adopt(void);

/* Installs the handler of the threads' timers, unless it is there. */
bool signals_take_tick(void);
