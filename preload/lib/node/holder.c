/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/node/holder.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/timerfd.h>

#include "preload/common/base/text.h"
#include "preload/lib/node/entitlement.h"
#include "preload/lib/node/rendezvous.h"

/* All jobs tick at the same instants, so one reading of the counters serves many of them. */
#define OFFER_LASTS_NS NS_PER_MS
/* Far above what honest borrowers ask. Beyond it we stop serving, for our own job's sake. */
#define CALLS_PER_SECOND_MAX 4096

/* A cycle gives each turn once. Two of them fit the timeline's shortest interval at that age. */
#define FIRST_CYCLE_NS (16 * NS_PER_MS)
#define YOUNG_CYCLE_NS (125 * NS_PER_MS)
#define YOUNG_NS (2 * NS_PER_SECOND)
#define CYCLE_NS (500 * NS_PER_MS)

int holder_init(struct holder *holder, const struct plan_domain *domain, size_t event_count,
		bool through_broker, struct watch *watch, struct arena *arena)
{
	*holder = (struct holder){
		.watch = watch,
		.through_broker = through_broker,
		.listener.fd = -1,
		.timer.fd = -1,
		.borrowers = ARENA_NEW(arena, struct watched, BORROWERS_MAX),
	};
	if (!holder->borrowers || bank_init(&holder->bank, domain, 0, event_count, arena) < 0)
		return -ENOMEM;
	holder->offer = arena_alloc(arena, offer_size(&holder->bank), 1);
	return holder->offer ? 0 : -ENOMEM;
}

static void give_turn(struct holder *holder, uint32_t turn)
{
	bank_give_turn(&holder->bank, turn, holder->turn);
	holder->turn = turn;
}

/*
 * Where the events outnumber the counters, the kernel would rotate them with a timer that fires on
 * one of the job's CPUs at every tick. So we give them turns ourselves, a few in a second. Each
 * cycle begins with a turn that the clock picks at random, lest it beat against the job's phases.
 */
static void begin_turn(struct holder *holder)
{
	uint64_t now_ns = clock_now(), age_ns = now_ns - holder->newest_reader_ns;
	uint32_t count = holder->bank.turn_count, turn = holder->turn + 1;
	struct itimerspec timeout = { 0 };

	if (holder->turns_left == 0) {
		holder->turns_left = count;
		holder->turn_ns =
			(age_ns < YOUNG_NS ? MIN(MAX(age_ns, FIRST_CYCLE_NS), YOUNG_CYCLE_NS)
					   : CYCLE_NS) /
			count;
		turn = (uint32_t)(hash_bytes(HASH_START, &now_ns, sizeof(now_ns)) >> 32);
	}
	holder->turns_left--;
	give_turn(holder, turn % count);
	timeout.it_value = clock_timespec(holder->turn_ns);
	syscall(SYS_timerfd_settime, holder->timer.fd, 0, &timeout, NULL);
}

static void turn_ends(struct watched *timer)
{
	begin_turn(timer->owner);
}

void holder_expect_reader(struct holder *holder)
{
	holder->newest_reader_ns = clock_now();
	holder->turns_left = 0;
	if (holder->timer.fd >= 0)
		begin_turn(holder);
}

void holder_stop_turns(struct holder *holder)
{
	watch_remove(holder->watch, &holder->timer);
	give_turn(holder, BANK_ALL_TURNS);
}

static void start_turns(struct holder *holder)
{
	int fd = (int)syscall(SYS_timerfd_create, CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);

	holder->timer = (struct watched){ fd, turn_ends, holder, .is_prompt = true };
	if (watch_add(holder->watch, &holder->timer) < 0)
		holder_stop_turns(holder);
	holder_expect_reader(holder);
}

const struct offer *holder_read(struct holder *holder)
{
	bank_read(&holder->bank, holder->offer->readings);
	holder->offered_at_ns = clock_now();
	return holder->offer;
}

static void send_offer(struct holder *holder, struct watched *borrower, bool is_last)
{
	holder->offer->is_last = is_last;
	if (borrower->fd >= 0 &&
	    send(borrower->fd, holder->offer, offer_size(&holder->bank), MSG_NOSIGNAL) < 0)
		watch_remove(holder->watch, borrower);
}

void holder_take_leave(struct holder *holder)
{
	if (holder->borrower_count)
		holder_read(holder);
	FOR_EACH(borrower, holder->borrowers, holder->borrower_count)
		send_offer(holder, borrower, true);
}

static void stop_serving(struct holder *holder)
{
	watch_remove(holder->watch, &holder->listener);
	FOR_EACH(borrower, holder->borrowers, holder->borrower_count)
		watch_remove(holder->watch, borrower);
	holder->borrower_count = 0;
}

static bool bears_another_call(struct holder *holder)
{
	if (call_limit_admits(&holder->calls, CALLS_PER_SECOND_MAX))
		return true;
	holder_take_leave(holder);
	stop_serving(holder);
	return false;
}

static void borrower_asks_or_leaves(struct watched *borrower)
{
	struct holder *holder = borrower->owner;
	char request;

	if (!bears_another_call(holder))
		return;
	if (recv(borrower->fd, &request, 1, 0) <= 0) {
		watch_remove(holder->watch, borrower);
		return;
	}
	if (clock_now() - holder->offered_at_ns > OFFER_LASTS_NS)
		holder_read(holder);
	send_offer(holder, borrower, false);
}

void holder_add_borrower(struct holder *holder, int fd)
{
	struct watched *place = holder->borrowers;
	struct rlimit limit = { 0 };

	while (place < holder->borrowers + holder->borrower_count && place->fd >= 0)
		place++;
	getrlimit(RLIMIT_NOFILE, &limit);
	if (place == holder->borrowers + BORROWERS_MAX ||
	    fd >= plan_usable_descriptors(limit.rlim_cur)) {
		close(fd);
		return;
	}
	holder->borrower_count += place == holder->borrowers + holder->borrower_count;
	*place = (struct watched){ fd, borrower_asks_or_leaves, holder, .is_prompt = true };
	if (watch_add(holder->watch, place) < 0)
		watch_remove(holder->watch, place);
}

static void borrower_connects(struct watched *listener)
{
	struct holder *holder = listener->owner;
	int fd = bears_another_call(holder) ? rendezvous_accept(listener->fd, RENDEZVOUS_ANY_USER)
					    : -EAGAIN;

	if (fd < 0) {
		if (fd != -EAGAIN)
			watch_remove(holder->watch, listener);
	} else if (peer_is_entitled(fd, holder->through_broker)) {
		holder_add_borrower(holder, fd);
		holder_expect_reader(holder);
	} else {
		close(fd);
	}
}

void holder_start(struct holder *holder, int listener)
{
	holder->turn = BANK_ALL_TURNS;
	holder->offered_at_ns = 0;
	if (holder->bank.turn_count > 1)
		start_turns(holder);
	holder->listener =
		(struct watched){ MAX(listener, -1), borrower_connects, holder, .is_prompt = true };
	if (listener >= 0 && watch_add(holder->watch, &holder->listener) < 0)
		watch_remove(holder->watch, &holder->listener);
}

/* The counters go first, so that the next holder finds them free. */
void holder_close(struct holder *holder)
{
	watch_remove(holder->watch, &holder->timer);
	bank_close(&holder->bank);
	stop_serving(holder);
}
