/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/counters/bank.h"
#include "preload/lib/threads/watch.h"

/* The side of an exchange that has the counters open. exchange.c has the protocol. */

#define BORROWERS_MAX 512

/* What a holder sends. */
struct offer {
	uint64_t is_last; /* the holder is about to close the counters */
	struct bank_reading readings[];
};

/* Keeps a peer, who may be anybody, from keeping our job's CPUs busy. */
struct call_limit {
	uint64_t second_began_ns;
	unsigned int calls;
};

static inline bool call_limit_admits(struct call_limit *limit, unsigned int per_second)
{
	if (clock_now() - limit->second_began_ns > NS_PER_SECOND)
		*limit = (struct call_limit){ clock_now() };
	return ++limit->calls <= per_second;
}

struct holder {
	struct watch *watch;
	struct bank bank;
	bool through_broker;
	struct offer *offer;
	uint64_t offered_at_ns;

	struct watched listener;
	struct watched *borrowers;
	size_t borrower_count; /* of places that have been used; a free one has no descriptor */
	struct call_limit calls;

	struct watched timer; /* it ends each turn; without it the kernel rotates the events */
	uint32_t turn;
	uint32_t turns_left; /* in this cycle */
	uint64_t turn_ns;
	uint64_t newest_reader_ns;
};

static inline size_t offer_size(const struct bank *bank)
{
	return sizeof(struct offer) + bank->end * sizeof(struct bank_reading);
}

/* For the first so many of the domain's events. 0 or -ENOMEM. */
int holder_init(struct holder *holder, const struct plan_domain *domain, size_t event_count,
		bool through_broker, struct watch *watch, struct arena *arena);

/* Once the bank is open: serves whoever connects to this listener, unless that is negative. */
void holder_start(struct holder *holder, int listener);
void holder_add_borrower(struct holder *holder, int fd);

const struct offer *holder_read(struct holder *holder);

/* A read period begins, which may be short: so the turns are short for a while. */
void holder_expect_reader(struct holder *holder);
/* Leaves the rotation to the kernel, whose turns are short enough for any interval. */
void holder_stop_turns(struct holder *holder);

/* Sends every borrower the last offer. */
void holder_take_leave(struct holder *holder);
void holder_close(struct holder *holder);
