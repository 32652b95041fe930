/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/os/futex.h"

/*
 * How other threads have the sampler do something for them.
 *
 * Requests wait on a stack without a lock, so no thread can hold up another by being stopped or
 * killed half way. An asker pushes its request, rings the bell, and sleeps on a word of the
 * request's own. The sampler takes the whole stack at once, runs it oldest first, and wakes each
 * asker; from then on the request is the asker's again. An asker that gives up cannot take its
 * request back, and so leaves it to the mailbox for good: it may still be run later.
 *
 * A sampler that ends closes the mailbox, by putting a sentinel in place of the stack. Whoever is
 * waiting then, or asks afterwards, is refused at once. So a request is run once or not at all, and
 * nobody waits for a sampler that has ended. A forked child has no sampler, and must not ask.
 */
struct mailbox {
	struct request *_Atomic requests; /* zeroed, it is open */
	atomic_uint bell;
};

struct recording;
typedef void request_function(struct recording *recording, void *argument);

struct request {
	request_function *function;
	void *argument;
	struct request *next;
	bool served;
	atomic_uint answered;
};

/* Returns once the sampler has run the function; false if the sampler has ended. */
bool mailbox_ask(struct mailbox *mailbox, request_function *function, void *argument);

/* The same, but gives up at the deadline. */
bool mailbox_ask_until(struct mailbox *mailbox, request_function *function, void *argument,
		       uint64_t deadline);

/* Does not wait, so the request must outlast the sampler. False if that has ended. */
bool mailbox_post(struct mailbox *mailbox, struct request *request);

/* Wakes the sampler, and does not wait. */
void mailbox_ring(struct mailbox *mailbox);

/* For the sampler: runs all that was asked for, in order. */
void mailbox_serve(struct mailbox *mailbox, struct recording *recording);

/* For the sampler: refuses all requests, waiting and future. */
void mailbox_close(struct mailbox *mailbox);
