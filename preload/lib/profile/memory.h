/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * Reads the application's memory by way of the kernel. It may unload a library or end a thread at
 * any moment, and a plain load would then crash it.
 */

/* 0 or -errno. In a forked child, call it again. */
int memory_open(void);

/* Returns how many of the bytes there were. */
size_t memory_read(void *buffer, uintptr_t address, size_t size);
