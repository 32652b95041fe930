/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/sources/socket.h"
#include "preload/lib/threads/watch.h"

/*
 * Which process reads each domain. The leader of the domain's name reads it. Every other process
 * stays connected to the leader while its own window is open: so the leader knows for how long to
 * read, and the others learn at once of its death, and one of them takes over.
 */

enum window_state {
	WINDOW_AHEAD,
	WINDOW_OPEN,
	WINDOW_PAST,
};

struct seat {
	struct election *election;
	uint64_t name;
	enum {
		SEAT_VACANT,
		SEAT_HOLDING,
		SEAT_FOLLOWING,
		SEAT_ALONE, /* no election can be held: read, and let the merge count it once */
	} state;
	struct watched socket;
	bool awaits_answer;
	struct follower *followers;
	bool turns_followers_away;
	bool was_followed;
	struct domain_reader reader;
};

struct election {
	struct seat *seats;
	size_t seat_count;
	enum window_state window;
	struct watch *watch;
	struct arena *arena;
	struct follower *spare_followers;
	/* Changes whenever a read period begins or ends. */
	uint64_t stamp;
};

/* "reader" has what all the seats' readers have in common. */
void election_init(struct election *election, const struct origin *origin, struct watch *watch,
		   const struct domain_reader *reader);

/* Stands for the domains of the socket that we run on, ahead of those who run elsewhere. */
void election_stand_nearby(struct election *election, uint32_t socket);

/* When this returns with WINDOW_OPEN, somebody is reading every domain. */
void election_set_window(struct election *election, enum window_state window);

/* Ends every read period, whoever still follows. */
void election_resign(struct election *election);

bool election_is_reading(const struct election *election);
bool election_was_followed(const struct election *election);
