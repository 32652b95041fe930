/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/api/registry.h"
#include "preload/lib/os/origin.h"
#include "preload/lib/threads/watch.h"

/* Which of a job's processes on this node reads each domain, and when. election.c has the protocol.
 */

/* The stretch of a process's life that is measured. */
enum window_state {
	WINDOW_AHEAD,
	WINDOW_OPEN,
	WINDOW_PAST,
};

struct election {
	struct domain *domains;
	size_t domain_count;
	struct domain_sources sources;
	enum window_state window;
	struct watch *watch;
	struct arena *arena;
	struct follower *spare_followers;
	/* Changes whenever a read period begins or ends. */
	uint64_t stamp;
};

/* All of this is for the sampler. "context" has what all domains have in common. */
void election_init(struct election *election, const struct origin *origin, struct watch *watch,
		   struct domain_sources sources, const struct domain_context *context);

/*
 * Tries to lead this socket's domains before the window opens, so that a local process wins over a
 * remote one.
 */
void election_lead_socket(struct election *election, uint32_t socket);

/* When this returns with WINDOW_OPEN, somebody is reading every domain. */
void election_set_window(struct election *election, enum window_state window);

/* Ends every read period, and hands the counters to a process that still follows. */
void election_resign(struct election *election);

bool election_is_reading(const struct election *election);
bool election_was_followed(const struct election *election);

/* These pass the call on to the sources of the domains that we read. */
void election_tick(struct election *election, bool ends_interval);
void election_read(struct election *election, struct socket_reading *sum);
void election_describe(struct election *election, struct totals *totals);
