/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/threads/mailbox.h"
#include "preload/lib/threads/own_thread.h"

/* A descriptor, and what to do when it can be read or its peer has gone. */
struct watched {
	int fd;
	void (*ready)(struct watched *watched);
	void *owner;
	/* Its handler never waits, and may run while the sampler waits in watch_await(). */
	bool is_prompt;
};

/*
 * Lets the sampler act on sockets. The sampler sleeps on a futex, since the application's threads
 * have no descriptor with which to wake it; so a second thread sleeps on the sockets, and only
 * ever asks the sampler to look at them.
 */
struct watch {
	int epoll;
	struct watched prompt; /* a second epoll within the first, for the prompt descriptors */
	int bell;	       /* an eventfd that wakes the thread */
	atomic_bool is_stopping;
	struct mailbox *mailbox;
	struct own_thread thread;
};

/* These are all for the sampler. Those that can fail return 0 or -errno. */
int watch_start(struct watch *watch, struct mailbox *mailbox);
int watch_add(struct watch *watch, struct watched *watched);
void watch_pause(struct watch *watch, const struct watched *watched);
/* Also closes the descriptor, if there is one. */
void watch_remove(struct watch *watch, struct watched *watched);
/* Handles one descriptor that is ready, or becomes so in time. False if there was none. */
bool watch_dispatch(struct watch *watch, int timeout_ms);
/*
 * Waits until this descriptor can be read, and handles the prompt ones meanwhile: the process that
 * is to answer us may be waiting for our answer. False if the time ran out.
 */
bool watch_await(struct watch *watch, int fd, int timeout_ms);
/* Has the thread look at its credentials. */
void watch_wake(struct watch *watch);
/* After mailbox_close(). */
void watch_stop(struct watch *watch);
