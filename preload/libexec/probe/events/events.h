/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/events/resolver.h"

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

/* Every event name that is accepted on this node, once, in alphabetical order. */
struct event_list events_list(struct probe *probe);
