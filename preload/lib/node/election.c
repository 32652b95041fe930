/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One process of each node and job reads each domain.
 *
 * The leader is whoever binds the domain's abstract socket. The others connect to it, and stay
 * connected while their windows are open. The leader sends each one byte once it is counting. A
 * follower waits for that for half a second at most, and then goes on as if it had come. The leader
 * counts until its own window and all the connections have closed, so it may read on after its own
 * MPI_Finalize.
 *
 * If the leader dies, the kernel frees the name. The followers see the end of the file and race to
 * bind it: one leads, and the rest connect to that one. If a follower dies, the leader sees that
 * just as if it had left.
 *
 * A leader that has to end before its followers frees the name and tells them so. The winner of the
 * race answers, and gets the running counters with their last readings, so that no moment goes
 * unread. The leader waits for that for half a second at most. The winner then opens its own.
 *
 * A process that can neither bind nor connect, or that finds the leader stopped or of another user,
 * counts alone. So there can be two readers, and the merge drops the overlap. A leader that stops
 * later is not replaced: its counters run on, and it reads them when it continues.
 */

#include "preload/lib/node/election.h"

#include <errno.h>
#include <sys/socket.h>

#include "preload/common/base/text.h"
#include "preload/lib/node/parcel.h"
#include "preload/lib/node/rendezvous.h"

/* A leader answers in microseconds, unless it is stopped or the node is overloaded. */
#define ANSWER_NS (NS_PER_SECOND / 2)

/* The bytes that a leader sends. */
enum news {
	NEWS_COUNTING,
	NEWS_RESIGNING,
};

/* Our part in one domain's election. */
struct domain {
	struct election *election;
	uint64_t name;
	uint32_t socket_id;
	enum {
		ELECTION_OUT,
		ELECTION_LEADER,
		ELECTION_FOLLOWER,
		ELECTION_ALONE,
		ELECTION_RESIGNING,
	} role;
	struct watched socket; /* a leader's listener, or a follower's connection */
	bool awaits_answer;
	struct follower *followers;
	bool has_unwatched_followers; /* we cannot tell when these leave, and read to our own end */
	bool was_followed;
	bool is_reading;
	void *source_states[SOURCES_MAX];
};

struct follower {
	struct watched socket;
	struct domain *domain;
	struct follower *next;
};

/* Calls one function of every source that has something to read in the domain. */
#define DOMAIN_SOURCES_CALL(domain, function, ...)                        \
	for (size_t i_ = 0; i_ < (domain)->election->sources.count; i_++) \
		if ((domain)->source_states[i_])                          \
	(domain)->election->sources.items[i_]->function((domain)->source_states[i_], ##__VA_ARGS__)

static void join(struct domain *domain);
static void take_role(struct domain *domain, int fd, bool leads);

static void set_reading(struct domain *domain, bool is_reading)
{
	if (domain->is_reading == is_reading)
		return;
	domain->is_reading = is_reading;
	domain->election->stamp++;
	if (is_reading) {
		DOMAIN_SOURCES_CALL(domain, open);
		DOMAIN_SOURCES_CALL(domain, begin);
	} else {
		DOMAIN_SOURCES_CALL(domain, end);
	}
}

static void drop_follower(struct follower *follower)
{
	struct election *election = follower->domain->election;
	struct follower **link = &follower->domain->followers;

	while (*link != follower)
		link = &(*link)->next;
	*link = follower->next;
	watch_remove(election->watch, &follower->socket);
	follower->next = election->spare_followers;
	election->spare_followers = follower;
}

static void leave(struct domain *domain)
{
	set_reading(domain, false);
	DOMAIN_SOURCES_CALL(domain, close);
	watch_remove(domain->election->watch, &domain->socket);
	while (domain->followers)
		drop_follower(domain->followers);
	domain->role = ELECTION_OUT;
	domain->awaits_answer = domain->has_unwatched_followers = false;
}

/* Reads exactly while somebody's window is open. A leader whose own is still ahead stays leader. */
static void review(struct domain *domain)
{
	enum window_state window = domain->election->window;
	bool is_reader = domain->role == ELECTION_LEADER || domain->role == ELECTION_ALONE;
	bool is_wanted =
		window == WINDOW_OPEN || domain->followers || domain->has_unwatched_followers;

	if (is_reader && (is_wanted || window == WINDOW_AHEAD))
		set_reading(domain, is_wanted);
	else if (!is_wanted)
		leave(domain);
}

static void hand_over(struct domain *domain, int fd, bool is_received)
{
	struct parcel parcel = { fd, is_received, clock_now() + ANSWER_NS };

	for (size_t i = 0; i < domain->election->sources.count; i++) {
		const struct domain_source *source = domain->election->sources.items[i];

		if (domain->source_states[i] && source->hand_over)
			source->hand_over(domain->source_states[i], &parcel);
	}
}

static void follower_succeeds_or_leaves(struct watched *socket)
{
	struct follower *follower = socket->owner;
	struct domain *domain = follower->domain;
	char claim;

	if (domain->role == ELECTION_RESIGNING && recv(socket->fd, &claim, 1, 0) > 0) {
		hand_over(domain, socket->fd, false);
		leave(domain);
		return;
	}
	drop_follower(follower);
	review(domain);
}

static void tell(int fd, enum news news)
{
	send(fd, &(char){ (char)news }, 1, MSG_NOSIGNAL);
}

static int add_follower(struct domain *domain, int fd)
{
	struct election *election = domain->election;
	struct follower *follower = election->spare_followers;

	if (follower)
		election->spare_followers = follower->next;
	else if (!(follower = ARENA_NEW(election->arena, struct follower, 1)))
		return -ENOMEM;
	*follower = (struct follower){ { fd, follower_succeeds_or_leaves, follower },
				       domain,
				       domain->followers };
	domain->followers = follower;
	return watch_add(election->watch, &follower->socket);
}

static void follower_connects(struct watched *listener)
{
	struct domain *domain = listener->owner;
	int fd = rendezvous_accept(listener->fd, RENDEZVOUS_OWN_USER);

	if (fd == -EAGAIN)
		return;
	domain->was_followed = true;
	if (fd < 0 || add_follower(domain, fd) < 0) {
		watch_pause(domain->election->watch, listener);
		domain->has_unwatched_followers = true;
	}
	review(domain);
	if (fd >= 0)
		tell(fd, NEWS_COUNTING);
}

/* False if another follower was quicker. */
static bool succeed(struct domain *domain)
{
	int listener = rendezvous_bind(domain->name);

	if (listener < 0)
		return false;
	send(domain->socket.fd, "", 1, MSG_NOSIGNAL);
	hand_over(domain, domain->socket.fd, true);
	watch_remove(domain->election->watch, &domain->socket);
	take_role(domain, listener, true);
	review(domain);
	return true;
}

static void leader_answers_or_leaves(struct watched *socket)
{
	struct domain *domain = socket->owner;
	char news = NEWS_COUNTING;
	ssize_t got = recv(socket->fd, &news, 1, 0);

	if (got < 0 && errno == EAGAIN)
		return;
	if (got > 0 && (news == NEWS_COUNTING || succeed(domain))) {
		domain->awaits_answer = false;
		return;
	}
	leave(domain);
	join(domain);
}

static void take_role(struct domain *domain, int fd, bool leads)
{
	struct watch *watch = domain->election->watch;

	domain->socket =
		(struct watched){ MAX(fd, -1), leads ? follower_connects : leader_answers_or_leaves,
				  domain };
	domain->role = leads ? ELECTION_LEADER : ELECTION_FOLLOWER;
	if (fd < 0 || (!leads && rendezvous_peer_is_stopped(fd)) ||
	    watch_add(watch, &domain->socket) < 0) {
		watch_remove(watch, &domain->socket);
		domain->role = ELECTION_ALONE;
	}
	domain->awaits_answer = domain->role == ELECTION_FOLLOWER;
}

static void join(struct domain *domain)
{
	bool leads = false;

	if (domain->role == ELECTION_OUT) {
		int fd = rendezvous_join(domain->name, RENDEZVOUS_OWN_USER, clock_now() + ANSWER_NS,
					 &leads);

		take_role(domain, fd, leads);
	}
	review(domain);
}

void election_init(struct election *election, const struct origin *origin, struct watch *watch,
		   struct domain_sources sources, const struct domain_context *context)
{
	const struct plan *plan = context->plan;
	struct domain_context own = *context;

	sources.count = MIN(sources.count, SOURCES_MAX);
	*election = (struct election){
		.domains = ARENA_NEW(context->arena, struct domain, plan->domain_count),
		.sources = sources,
		.watch = watch,
		.arena = context->arena,
		.stamp = 1,
	};
	election->domain_count = election->domains ? plan->domain_count : 0;
	for (own.index = 0; own.index < election->domain_count; own.index++) {
		struct domain *domain = &election->domains[own.index];
		char cpu[16];

		text_format(cpu, sizeof(cpu), "%u", plan->domains[own.index].cpu);
		domain->election = election;
		domain->name = rendezvous_name(origin, "domain", cpu);
		domain->socket_id = plan->domains[own.index].socket;
		domain->socket.fd = -1;
		for (size_t i = 0; i < sources.count; i++)
			domain->source_states[i] = sources.items[i]->create(&own);
	}
}

void election_lead_socket(struct election *election, uint32_t socket)
{
	FOR_EACH(domain, election->domains, election->domain_count) {
		int fd;

		if (domain->role != ELECTION_OUT || domain->socket_id != socket)
			continue;
		fd = rendezvous_bind(domain->name);
		if (fd < 0)
			continue;
		take_role(domain, fd, true);
		DOMAIN_SOURCES_CALL(domain, open);
	}
}

static bool awaits_answers(const struct election *election)
{
	FOR_EACH(domain, election->domains, election->domain_count)
		if (domain->awaits_answer)
			return true;
	return false;
}

void election_set_window(struct election *election, enum window_state window)
{
	uint64_t deadline;

	election->window = window;
	FOR_EACH(domain, election->domains, election->domain_count) {
		if (window == WINDOW_OPEN)
			join(domain);
		else
			review(domain);
		/* What was read for others counts, whatever becomes of our own window. */
		if (window == WINDOW_AHEAD && !domain->was_followed)
			DOMAIN_SOURCES_CALL(domain, forget);
	}
	/* Meanwhile we answer others, one of whom may be the leader that we wait for. */
	deadline = clock_now() + ANSWER_NS;
	while (awaits_answers(election) && clock_now() < deadline)
		watch_dispatch(election->watch, clock_ms_until(deadline));
}

static void resign(struct domain *domain)
{
	set_reading(domain, false);
	watch_remove(domain->election->watch, &domain->socket);
	domain->role = ELECTION_RESIGNING;
	for (struct follower *each = domain->followers, *next; each; each = next) {
		next = each->next;
		if (rendezvous_peer_is_stopped(each->socket.fd))
			drop_follower(each);
		else
			tell(each->socket.fd, NEWS_RESIGNING);
	}
}

static bool has_followers(const struct election *election)
{
	FOR_EACH(domain, election->domains, election->domain_count)
		if (domain->followers)
			return true;
	return false;
}

void election_resign(struct election *election)
{
	uint64_t deadline;

	election->window = WINDOW_PAST;
	FOR_EACH(domain, election->domains, election->domain_count)
		if (domain->followers)
			resign(domain);
		else
			leave(domain);
	deadline = clock_now() + ANSWER_NS;
	while (has_followers(election) && clock_now() < deadline)
		watch_dispatch(election->watch, clock_ms_until(deadline));
	FOR_EACH(domain, election->domains, election->domain_count)
		leave(domain);
}

bool election_is_reading(const struct election *election)
{
	FOR_EACH(domain, election->domains, election->domain_count)
		if (domain->is_reading)
			return true;
	return false;
}

bool election_was_followed(const struct election *election)
{
	FOR_EACH(domain, election->domains, election->domain_count)
		if (domain->was_followed)
			return true;
	return false;
}

void election_tick(struct election *election, bool ends_interval)
{
	FOR_EACH(domain, election->domains, election->domain_count)
		if (domain->is_reading)
			DOMAIN_SOURCES_CALL(domain, tick, ends_interval);
}

void election_read(struct election *election, struct socket_reading *sum)
{
	FOR_EACH(domain, election->domains, election->domain_count)
		if (domain->is_reading)
			DOMAIN_SOURCES_CALL(domain, read, sum);
}

void election_describe(struct election *election, struct totals *totals)
{
	FOR_EACH(domain, election->domains, election->domain_count)
		DOMAIN_SOURCES_CALL(domain, describe, totals);
}
