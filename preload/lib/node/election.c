/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/lib/node/election.h"

#include <errno.h>
#include <sys/socket.h>

#include "preload/common/base/text.h"
#include "preload/lib/node/rendezvous.h"

/* A leader answers in microseconds, unless it is stopped or the node is overloaded. */
#define ANSWER_NS (NS_PER_SECOND / 2)

struct follower {
	struct watched socket;
	struct seat *seat;
	struct follower *next;
};

static void take_seat(struct seat *seat);

static void dismiss(struct follower *follower)
{
	struct election *election = follower->seat->election;
	struct follower **link = &follower->seat->followers;

	while (*link != follower)
		link = &(*link)->next;
	*link = follower->next;
	watch_remove(election->watch, &follower->socket);
	follower->next = election->spare_followers;
	election->spare_followers = follower;
}

/* The counters go first, so that a successor finds them free. */
static void vacate(struct seat *seat)
{
	seat->election->stamp += seat->reader.in_read_period;
	reader_close(&seat->reader);
	watch_remove(seat->election->watch, &seat->socket);
	while (seat->followers)
		dismiss(seat->followers);
	seat->state = SEAT_VACANT;
	seat->awaits_answer = seat->turns_followers_away = false;
}

/* Reads exactly while somebody's window is open. */
static void review(struct seat *seat)
{
	struct election *election = seat->election;
	bool is_reader = seat->state == SEAT_HOLDING || seat->state == SEAT_ALONE;
	bool is_wanted =
		election->window == WINDOW_OPEN || seat->followers || seat->turns_followers_away;

	election->stamp += is_reader && is_wanted != seat->reader.in_read_period;
	if (is_reader && is_wanted)
		read_period_begin(&seat->reader);
	else if (is_reader && election->window == WINDOW_AHEAD)
		read_period_end(&seat->reader);
	else if (!is_wanted)
		vacate(seat);
}

static void follower_left(struct watched *socket)
{
	struct follower *follower = socket->owner;

	dismiss(follower);
	review(follower->seat);
}

static int admit(struct seat *seat, int fd)
{
	struct election *election = seat->election;
	struct follower *follower = election->spare_followers;

	if (follower)
		election->spare_followers = follower->next;
	else if (!(follower = ARENA_NEW(election->arena, struct follower, 1)))
		return -ENOMEM;
	*follower = (struct follower){ { fd, follower_left, follower }, seat, seat->followers };
	seat->followers = follower;
	return watch_add(election->watch, &follower->socket);
}

static void follower_knocks(struct watched *listener)
{
	struct seat *seat = listener->owner;
	int fd = rendezvous_accept(listener->fd);

	if (fd == -EAGAIN)
		return;
	seat->was_followed = true;
	if (fd < 0 || admit(seat, fd) < 0) {
		/* We cannot tell when these leave, and so read to our own end. */
		watch_pause(seat->election->watch, listener);
		seat->turns_followers_away = true;
	}
	review(seat);
	if (fd >= 0)
		send(fd, "", 1, MSG_NOSIGNAL);
}

static void leader_speaks(struct watched *socket)
{
	struct seat *seat = socket->owner;
	char answer;
	ssize_t got = recv(socket->fd, &answer, 1, 0);

	if (got > 0) {
		seat->awaits_answer = false;
	} else if (got == 0 || errno != EAGAIN) {
		vacate(seat);
		take_seat(seat);
	}
}

static void sit(struct seat *seat, int fd, bool holding)
{
	struct watch *watch = seat->election->watch;

	seat->socket =
		(struct watched){ MAX(fd, -1), holding ? follower_knocks : leader_speaks, seat };
	seat->state = holding ? SEAT_HOLDING : SEAT_FOLLOWING;
	if (fd < 0 || (!holding && rendezvous_leader_is_stopped(fd)) ||
	    watch_add(watch, &seat->socket) < 0) {
		watch_remove(watch, &seat->socket);
		seat->state = SEAT_ALONE;
	}
	seat->awaits_answer = seat->state == SEAT_FOLLOWING;
}

static void take_seat(struct seat *seat)
{
	bool holding = false;

	if (seat->state == SEAT_VACANT) {
		int fd = rendezvous_join(seat->name, clock_now() + ANSWER_NS, &holding);

		sit(seat, fd, holding);
	}
	review(seat);
}

void election_init(struct election *election, const struct origin *origin, struct watch *watch,
		   const struct domain_reader *reader)
{
	const struct plan *plan = reader->plan;

	election->watch = watch;
	election->arena = reader->arena;
	election->stamp = 1;
	election->seats = ARENA_NEW(election->arena, struct seat, plan->domain_count);
	election->seat_count = election->seats ? plan->domain_count : 0;
	for (uint32_t i = 0; i < election->seat_count; i++) {
		struct seat *seat = &election->seats[i];
		char cpu[16];

		text_format(cpu, sizeof(cpu), "%u", plan->domains[i].cpu);
		seat->election = election;
		seat->name = rendezvous_name(origin, "domain", cpu);
		seat->socket.fd = -1;
		seat->reader = *reader;
		seat->reader.index = i;
	}
}

void election_stand_nearby(struct election *election, uint32_t socket)
{
	FOR_EACH(seat, election->seats, election->seat_count) {
		int fd;

		if (seat->state != SEAT_VACANT ||
		    seat->reader.plan->domains[seat->reader.index].socket != socket)
			continue;
		fd = rendezvous_hold(seat->name);
		if (fd < 0)
			continue;
		sit(seat, fd, true);
		reader_open(&seat->reader);
	}
}

static bool awaits_answers(const struct election *election)
{
	FOR_EACH(seat, election->seats, election->seat_count)
		if (seat->awaits_answer)
			return true;
	return false;
}

void election_set_window(struct election *election, enum window_state window)
{
	uint64_t deadline;

	election->window = window;
	FOR_EACH(seat, election->seats, election->seat_count) {
		if (window == WINDOW_AHEAD && !seat->was_followed)
			read_period_forget_all(&seat->reader);
		if (window == WINDOW_OPEN)
			take_seat(seat);
		else
			review(seat);
	}
	/* Meanwhile we answer others, one of whom may be the leader that we wait for. */
	deadline = clock_now() + ANSWER_NS;
	while (awaits_answers(election) && clock_now() < deadline)
		watch_dispatch(election->watch, clock_ms_until(deadline));
}

void election_resign(struct election *election)
{
	election->window = WINDOW_PAST;
	FOR_EACH(seat, election->seats, election->seat_count)
		vacate(seat);
}

bool election_is_reading(const struct election *election)
{
	FOR_EACH(seat, election->seats, election->seat_count)
		if (seat->reader.in_read_period)
			return true;
	return false;
}

bool election_was_followed(const struct election *election)
{
	FOR_EACH(seat, election->seats, election->seat_count)
		if (seat->was_followed)
			return true;
	return false;
}
