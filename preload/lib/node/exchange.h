/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/node/holder.h"
#include "preload/lib/node/parcel.h"

/* One job's part in the sharing of a domain's memory controllers. exchange.c has the protocol. */
struct exchange {
	enum exchange_role {
		EXCHANGE_CLOSED,
		EXCHANGE_HOLDER,
		EXCHANGE_BORROWER,
	} role;
	uint64_t name;
	bool stays_alone; /* it neither lends nor borrows */
	struct holder holder;
	struct watched connection; /* a borrower's */
	struct offer *offer;	   /* and the holder's latest */
	struct call_limit surprises;

	/* Our running totals, which go on from one holder to the next, and the present one's. */
	struct bank_reading *totals;
	struct bank_reading *taken;
	uint64_t taken_at_ns;
	uint64_t lost_ns;
};

/* All of this is for the sampler. The domain's first events are shared. 0 or -ENOMEM. */
int exchange_init(struct exchange *exchange, const struct plan *plan,
		  const struct plan_domain *domain, struct watch *watch, struct arena *arena);

static inline size_t exchange_event_count(const struct exchange *exchange)
{
	return exchange->holder.bank.end;
}

void exchange_open(struct exchange *exchange);

/* Brings the totals up to date. With may_skip, false if the holder is only slow to answer. */
bool exchange_update(struct exchange *exchange, bool may_skip);

/* Sets the readings of its events. Returns how much time since the last call has no count. */
uint64_t exchange_read(struct exchange *exchange, struct bank_reading *readings);

/* A read period begins. */
void exchange_expect_reads(struct exchange *exchange);

/* Reads will come many times a second, which is too often to ask another job or to await a turn. */
void exchange_expect_quick_reads(struct exchange *exchange);

/* To another process of the job, whose exchange is closed. If that fails, it is to close it again.
 */
void exchange_hand_over(struct exchange *exchange, struct parcel *parcel);

void exchange_close(struct exchange *exchange);
