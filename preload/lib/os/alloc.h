/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stddef.h>

/*
 * Zeroed memory that lasts as long as the process, or NULL. It takes no lock, and so is safe in any
 * thread, in a signal handler and across fork(). From 64 bytes on, it has its own cache lines.
 */
void *alloc_forever(size_t size);

/* The same, for a copy of a text. */
char *alloc_text(const char *text);
