/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/os/origin.h"

/*
 * Where a job's processes on one node find each other: abstract sockets, which leave no file
 * behind and which the kernel frees when their holder dies. Whoever binds a name holds it, and the
 * others connect to the holder. All descriptors are non-blocking.
 */

/* Private to the user, host, dump folder and job, and to what the job was asked to count. */
uint64_t meeting_name(const struct origin *origin, const char *purpose, const char *detail);

/* A listening descriptor; -EADDRINUSE if the name is held; or another -errno. */
int meeting_hold(uint64_t name);

/*
 * Holds the name or connects to its holder, and says which. -EPERM if the holder is another user,
 * since anybody can bind any name; -ETIMEDOUT; or another -errno.
 */
int meeting_join(uint64_t name, uint64_t deadline, bool *holding);

/* The next connection from a process of our own user, or -errno. */
int meeting_accept(int listener);
