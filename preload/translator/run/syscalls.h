/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <time.h>

#include "preload/translator/code/recover.h"
#include "preload/translator/code/region.h"

/* System calls: our own, and those of translated code that we have to know of. */

/* Ours bypass libc, where a tool may fake them and where they would set errno. */
bool read_memory(void *buffer, uintptr_t address, size_t size);
uint64_t kernel_clock_ns(clockid_t clock);

struct code_range pages_of(uintptr_t start, size_t size);

void syscalls_watch(struct context *context);

enum syscall_verdict {
	SYSCALL_PLAIN,	/* it may go on in translated code */
	SYSCALL_CLONE,	/* likewise, but it has a child */
	SYSCALL_DONE,	/* it has been made, and the state is that after it */
	SYSCALL_NATIVE, /* it must be made in native code */
};

/* For a watched call, with the program's state before it. */
enum syscall_verdict syscall_examine(struct machine *machine);
