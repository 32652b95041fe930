/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/* The events that a user names in DRAMTALLY_EVENTS; docs/user/events.md has the forms. */

/* Adds each event of the list (which may be NULL) to the plan, or a note on why not. */
void events_plan(struct probe *probe, const char *list);

/* Cuts the next name from a list; NULL at its end. Commas between slashes part no names. */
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

/* Every name that is taken here, once, in alphabetical order. */
struct event_list events_list(struct probe *probe);

/* Sets the configs of the core event that libpfm4 knows by this name. 0 or -ENOENT. */
int libpfm_encode(const char *name, struct plan_event *event);
