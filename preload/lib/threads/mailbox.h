/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/os/futex.h"

/*
 * How other threads have the sampler do something for them. There is no lock, so a signal handler
 * that calls exit() can never wait for the thread that it interrupted. Zeroed, it is open.
 */
struct mailbox {
	struct request *_Atomic requests;
	atomic_uint bell;
};

struct recording;
typedef void request_function(struct recording *recording, void *argument);

/* Returns once the sampler has run the function; false at once if the sampler has ended. */
bool mailbox_ask(struct mailbox *mailbox, request_function *function, void *argument);

/* The same, but gives up at the deadline; the function may then still run later. */
bool mailbox_ask_until(struct mailbox *mailbox, request_function *function, void *argument,
		       uint64_t deadline);

/* Wakes the sampler, and does not wait. */
void mailbox_ring(struct mailbox *mailbox);

/* For the sampler: runs all that was asked for, in order. */
void mailbox_serve(struct mailbox *mailbox, struct recording *recording);

/* For the sampler: refuses all requests, waiting and future. */
void mailbox_close(struct mailbox *mailbox);
