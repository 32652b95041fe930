/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/spawn.h"
#include "preload/lib/os/origin.h"
#include "preload/lib/threads/watch.h"

/*
 * Getting the plan, which says what to count on this node.
 *
 * The first process of a step to bind the name "plan" is the leader. It runs the probe, and from
 * then on sends the plan to each process that connects. If the probe fails, that is a plan too: one
 * that counts nothing and says why. While the probe runs, the leader also binds the name "probing".
 *
 * A follower waits for as long as it sees that name, up to its deadline. If the leader dies, the
 * follower starts over, and may lead. If the leader is stopped, or is silent for half a second
 * without that name, the follower runs the probe for itself. So no process waits long for another's
 * sake, and at worst the probe runs more than once.
 */
struct planning {
	moving_deadline deadline;

	struct plan plan;
	const void *encoded;
	size_t encoded_size;
	bool is_first;	     /* on this node: it made the plan, and speaks for the others */
	const char *warning; /* why the plan has nothing to count; NULL if all went well */

	struct watch *watch;
	struct watched listener;
};

/*
 * The probe takes milliseconds, but may have to come from a file system that all nodes ask at once.
 * So it gets long while nobody waits for it, and a few seconds from when the application does.
 */
#define PLAN_UNHURRIED_NS (120 * NS_PER_SECOND)
#define PLAN_AWAITED_NS (8 * NS_PER_SECOND)

/* From any thread. */
static inline void planning_allow(struct planning *planning, uint64_t from_now_ns)
{
	planning->deadline = clock_now() + from_now_ns;
}

/* There is always a plan afterwards, if only one that says why nothing can be counted. */
void planning_obtain(struct planning *planning, const struct origin *origin, struct watch *watch,
		     struct arena *arena);

/* The plan of a process that may hold no descriptors. */
void planning_give_up(struct planning *planning, const char *reason, const char *cause,
		      const char *fix, struct arena *arena);

/* Takes a source's own plan in place of the probe's, if one has such a plan. */
bool planning_ask_sources(struct planning *planning, struct arena *arena);
