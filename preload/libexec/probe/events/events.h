/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/* The events that a user names in DRAMTALLY_EVENTS; docs/user/events.md has the forms. */

/*
 * Adds each event of the list, which may be NULL, to the plan. One that cannot be counted gets a
 * warning instead.
 */
void events_plan(struct probe *probe, const char *list);

/*
 * Cuts the next name from a list; NULL at its end. A comma between slashes, as in
 * cpu/event=1,umask=2/, is part of the name.
 */
char *events_next_name(char **list);

struct event_info {
	const char *name;
	const char *description;
	bool per_socket;
};

struct event_list {
	struct event_info *items;
	size_t count;
};

/* Every event name that is accepted on this node, once, in alphabetical order. */
struct event_list events_list(struct probe *probe);

/* Sets the configs of the core event that libpfm4 knows by this name. 0 or -ENOENT. */
int libpfm_encode(const char *name, struct plan_event *event);
