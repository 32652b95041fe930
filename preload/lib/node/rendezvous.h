/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <sys/socket.h>

#include "preload/lib/os/origin.h"

/*
 * Where a job's processes on one node find each other: abstract sockets, which leave no file
 * behind and which the kernel frees when their leader dies. Whoever binds a name is its leader, and
 * the others connect to that process. All descriptors are non-blocking.
 */

enum rendezvous_scope {
	RENDEZVOUS_OWN_USER, /* a stream, on which any other user is turned away */
	RENDEZVOUS_ANY_USER, /* messages, to and from anybody on the node */
};

/* Private to the user, host, dump directory and job, and to what the job was asked to count. */
uint64_t rendezvous_name(const struct origin *origin, const char *purpose, const char *detail);

/* A listening descriptor; -EADDRINUSE if the name is bound; or another -errno. */
int rendezvous_bind(uint64_t name);

/*
 * Binds the name or connects to its leader, and says which. -EPERM if the leader is another user,
 * since anybody can bind any name; -ETIMEDOUT; or another -errno.
 */
int rendezvous_join(uint64_t name, enum rendezvous_scope scope, uint64_t deadline, bool *leads);

bool rendezvous_is_bound(uint64_t name);

struct ucred rendezvous_peer(int fd);

/* A signal or a debugger has stopped the process at the other end, so it will not answer. */
bool rendezvous_peer_is_stopped(int fd);

/* The next connection that is within the scope, or -errno. */
int rendezvous_accept(int listener, enum rendezvous_scope scope);
