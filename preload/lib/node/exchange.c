/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The jobs on a node share the counts of each domain's memory controllers, since their events
 * would otherwise compete for the same few counters.
 *
 * Each job's elected reader joins an abstract socket that is named after the events alone. Whoever
 * binds it is the holder, and opens the counters. The others are borrowers: they send a byte, and
 * get the running totals. Only counts pass between jobs, since whoever has a descriptor can reset
 * or stop its event. A holder turns away users who could not open the events themselves.
 *
 * A holder that ends sends its last totals, and closes. The borrowers then race for the name. The
 * moment until the next holder counts is scaled, as if the events had been multiplexed out. If a
 * holder dies, the time since its last answer is reported as missed.
 *
 * A borrower trusts the counts, but not the holder's manners. It goes on with counters of its own
 * if the holder is stopped, keeps talking, or sends totals that cannot be. A slow holder only costs
 * it a point of the timeline, unless the silence lasts five seconds. The job's threads wait for an
 * answer only where its window opens, for two seconds at most, and closes, for half a second.
 */
#include "preload/lib/node/exchange.h"

#include <errno.h>

#include "preload/common/base/text.h"
#include "preload/lib/node/rendezvous.h"

#define PROTOCOL 1
#define JOIN_NS (NS_PER_SECOND / 10)
#define JOINS_MAX 3
/* Offers that we did not ask for, and changes of holder. */
#define SURPRISES_PER_SECOND_MAX 64
/* Patience comes in several parts, so that a pause of the whole machine uses up only one. */
#define LOOK_AGAIN_MS 50
#define LOOKS_MAX 10
#define FIRST_LOOKS_MAX 40
#define SILENCE_MAX_NS (5 * NS_PER_SECOND)
/* The longest time between two holders that is scaled. */
#define BRIDGED_MAX_NS (2 * NS_PER_SECOND)
/* By how much a holder's clocks may seem to run ahead of ours, as when its answer was late. */
#define CLOCKS_SLACK_NS (4 * NS_PER_SECOND)

static uint64_t name_of(const struct plan_domain *domain, size_t event_count)
{
	uint64_t hash = hash_text(HASH_START, "counts");

	FOR_EACH(event, domain->events, event_count) {
		const uint64_t code[] = { PROTOCOL,	 domain->cpu,	 event->type,
					  event->config, event->config1, event->config2 };

		hash = hash_bytes(hash, code, sizeof(code));
	}
	return hash;
}

int exchange_init(struct exchange *exchange, const struct plan *plan,
		  const struct plan_domain *domain, struct watch *watch, struct arena *arena)
{
	size_t count = 0;

	while (count < domain->event_count && event_counts_bytes(&domain->events[count]))
		count++;
	*exchange = (struct exchange){ .name = name_of(domain, count),
				       .stays_alone = count == 0,
				       .connection.fd = -1 };
	if (holder_init(&exchange->holder, domain, count, plan->through_broker, watch, arena) < 0)
		return -ENOMEM;
	exchange->offer = arena_alloc(arena, offer_size(&exchange->holder.bank), 1);
	exchange->totals = ARENA_NEW(arena, struct bank_reading, count + 1);
	exchange->taken = ARENA_NEW(arena, struct bank_reading, count + 1);
	return exchange->offer && exchange->totals && exchange->taken ? 0 : -ENOMEM;
}

/* Adds what the present holder has counted since its last offer. */
static void take(struct exchange *exchange, const struct offer *offer)
{
	for (size_t i = 0; i < exchange_event_count(exchange); i++) {
		struct bank_reading *total = &exchange->totals[i], *taken = &exchange->taken[i];
		const struct bank_reading *now = &offer->readings[i];

		total->fault = now->fault;
		if (now->fault)
			continue;
		total->value += now->value - taken->value;
		total->enabled_ns += now->enabled_ns - taken->enabled_ns;
		total->running_ns += now->running_ns - taken->running_ns;
		*taken = *now;
	}
	exchange->taken_at_ns = clock_now();
}

/* Goes on from a new holder's first offer. */
static void take_first(struct exchange *exchange, const struct offer *offer, bool was_announced)
{
	uint64_t gap_ns = exchange->taken_at_ns ? clock_now() - exchange->taken_at_ns : 0;
	bool is_bridged = was_announced && gap_ns < BRIDGED_MAX_NS;

	for (size_t i = 0; i < exchange_event_count(exchange); i++) {
		exchange->taken[i] = offer->readings[i];
		exchange->totals[i].enabled_ns += is_bridged ? gap_ns : 0;
	}
	exchange->lost_ns += is_bridged ? 0 : gap_ns;
	take(exchange, offer);
}

static bool is_possible(const struct exchange *exchange, const struct offer *offer, bool is_first)
{
	uint64_t most_ns = clock_now() - exchange->taken_at_ns + CLOCKS_SLACK_NS;

	for (size_t i = 0; i < exchange_event_count(exchange); i++) {
		const struct bank_reading *now = &offer->readings[i], *taken = &exchange->taken[i];

		if (now->fault >= FAULT_COUNT)
			return false;
		if (!now->fault && !is_first &&
		    (now->enabled_ns - taken->enabled_ns > most_ns ||
		     now->running_ns - taken->running_ns > most_ns))
			return false;
	}
	return true;
}

/* 0 with the offer; -EAGAIN if none has come; -EPIPE if the holder has gone; or -EPROTO. */
static int receive(struct exchange *exchange, bool is_first)
{
	size_t size = offer_size(&exchange->holder.bank);
	ssize_t got = recv(exchange->connection.fd, exchange->offer, size, MSG_TRUNC);

	/* A reset says only that a request of ours went unread. The last offer may still follow. */
	if (got < 0 && errno == ECONNRESET)
		got = recv(exchange->connection.fd, exchange->offer, size, MSG_TRUNC);
	if (got <= 0)
		return got < 0 && errno == EAGAIN ? -EAGAIN : -EPIPE;
	return (size_t)got == size && is_possible(exchange, exchange->offer, is_first) ? 0
										       : -EPROTO;
}

/* As receive(), but -ETIMEDOUT for -EAGAIN. */
static int ask(struct exchange *exchange, bool is_first)
{
	int fd = exchange->connection.fd;

	send(fd, "", 1, MSG_NOSIGNAL);
	for (int look = 0; look < (is_first ? FIRST_LOOKS_MAX : LOOKS_MAX); look++) {
		if (watch_await(exchange->holder.watch, fd, LOOK_AGAIN_MS))
			return receive(exchange, is_first);
		if (rendezvous_peer_is_stopped(fd))
			break;
	}
	return -ETIMEDOUT;
}

static void holder_speaks_or_leaves(struct watched *connection);

static int borrow(struct exchange *exchange, int fd, bool was_announced)
{
	int err;

	exchange->connection = (struct watched){ fd, holder_speaks_or_leaves, exchange };
	err = watch_add(exchange->holder.watch, &exchange->connection) ?: ask(exchange, true);
	if (err < 0) {
		watch_remove(exchange->holder.watch, &exchange->connection);
		return err;
	}
	exchange->role = EXCHANGE_BORROWER;
	take_first(exchange, exchange->offer, was_announced);
	return 0;
}

static void hold(struct exchange *exchange, int listener, bool was_announced)
{
	struct holder *holder = &exchange->holder;

	exchange->role = EXCHANGE_HOLDER;
	bank_open(&holder->bank, holder->through_broker);
	holder_start(holder, listener);
	take_first(exchange, holder_read(holder), was_announced);
}

/* A holder that closes the connection may have been about to end, or may have turned us away. */
static void join(struct exchange *exchange, bool was_announced)
{
	int fd = -1, err = -EPIPE;
	bool holds = false;

	watch_remove(exchange->holder.watch, &exchange->connection);
	for (int i = 0; i < JOINS_MAX && err == -EPIPE && !exchange->stays_alone; i++) {
		fd = rendezvous_join(exchange->name, RENDEZVOUS_ANY_USER, clock_now() + JOIN_NS,
				     &holds);
		if (fd < 0 || holds)
			break;
		err = borrow(exchange, fd, was_announced);
	}
	if (err < 0)
		hold(exchange, holds ? fd : -1, was_announced);
}

static void react(struct exchange *exchange, int err)
{
	if (err == 0) {
		take(exchange, exchange->offer);
	} else if (err != -EAGAIN) {
		exchange->stays_alone |= err != -EPIPE;
		join(exchange, err == -EPIPE && exchange->offer->is_last);
	}
}

static void holder_speaks_or_leaves(struct watched *connection)
{
	struct exchange *exchange = connection->owner;
	int err = receive(exchange, false);

	if (err != -EAGAIN && !call_limit_admits(&exchange->surprises, SURPRISES_PER_SECOND_MAX))
		err = -EPROTO;
	react(exchange, err);
}

void exchange_open(struct exchange *exchange)
{
	exchange->taken_at_ns = 0;
	join(exchange, false);
}

bool exchange_update(struct exchange *exchange, bool may_skip)
{
	int err;

	/* An offer that we did not ask for is older than the answer that we want. */
	if (exchange->role == EXCHANGE_BORROWER)
		holder_speaks_or_leaves(&exchange->connection);
	if (exchange->role != EXCHANGE_BORROWER) {
		take(exchange, holder_read(&exchange->holder));
		return true;
	}
	err = ask(exchange, false);
	if (err == -ETIMEDOUT && may_skip && clock_now() - exchange->taken_at_ns < SILENCE_MAX_NS &&
	    !rendezvous_peer_is_stopped(exchange->connection.fd))
		return false;
	react(exchange, err);
	return true;
}

uint64_t exchange_read(struct exchange *exchange, struct bank_reading *readings)
{
	uint64_t lost_ns;

	memcpy(readings, exchange->totals, exchange_event_count(exchange) * sizeof(*readings));
	lost_ns = exchange->lost_ns;
	exchange->lost_ns = 0;
	return lost_ns;
}

void exchange_expect_reads(struct exchange *exchange)
{
	if (exchange->role == EXCHANGE_HOLDER)
		holder_expect_reader(&exchange->holder);
}

void exchange_expect_quick_reads(struct exchange *exchange)
{
	if (exchange->role == EXCHANGE_BORROWER) {
		exchange->stays_alone = true;
		react(exchange, ask(exchange, false));
	}
	if (exchange->role == EXCHANGE_BORROWER)
		join(exchange, true);
	holder_stop_turns(&exchange->holder);
}

/* The holder's borrowers are not passed on. They get a last offer, and connect to the same name. */
void exchange_hand_over(struct exchange *exchange, struct parcel *parcel)
{
	struct holder *holder = &exchange->holder;
	size_t count = exchange_event_count(exchange);
	int sockets[] = { holder->listener.fd, exchange->connection.fd };

	PARCEL_CARRY(parcel, exchange->role);
	PARCEL_CARRY(parcel, exchange->taken_at_ns);
	PARCEL_CARRY(parcel, exchange->lost_ns);
	PARCEL_CARRY(parcel, exchange->offer->is_last);
	PARCEL_CARRY(parcel, holder->turn);
	PARCEL_CARRY(parcel, holder->bank.began_ns);
	parcel_carry(parcel, exchange->totals, count * sizeof(*exchange->totals));
	parcel_carry(parcel, exchange->taken, count * sizeof(*exchange->taken));
	parcel_carry_descriptors(parcel, holder->bank.fds, count);
	parcel_carry_descriptors(parcel, sockets, ARRAY_SIZE(sockets));
	if (!parcel->is_received)
		return;
	holder->listener.fd = sockets[0];
	exchange->connection = (struct watched){ sockets[1], holder_speaks_or_leaves, exchange };
	if (parcel->has_failed)
		return;
	if (exchange->role == EXCHANGE_BORROWER) {
		parcel->has_failed = watch_add(holder->watch, &exchange->connection) < 0;
		return;
	}
	bank_give_turn(&holder->bank, BANK_ALL_TURNS, holder->turn);
	holder_start(holder, sockets[0]);
}

void exchange_close(struct exchange *exchange)
{
	holder_take_leave(&exchange->holder);
	holder_close(&exchange->holder);
	watch_remove(exchange->holder.watch, &exchange->connection);
	exchange->role = EXCHANGE_CLOSED;
}
