/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/events/resolver.h"

/* Advice on a name that no resolver knows: the unit masks that it needs, or the nearest names. */
const char *events_advise(struct probe *probe, const struct event_list *known, const char *name);
