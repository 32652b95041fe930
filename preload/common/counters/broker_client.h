/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/plan/plan.h"

/*
 * Runs dramtally-broker as a child that the application cannot see, and keeps the descriptors that
 * it offers for this domain. Each of fds[0 .. event_count) becomes a disabled descriptor like
 * plan_open_socket_event()'s, or -errno: that of the broker's own open, or -ENOENT for an event
 * that it does not serve.
 *
 * Returns 0 if the broker ran to its end, whatever it could open. Otherwise no descriptor is kept,
 * and the result, which every entry repeats, is the exec's -errno, -ETIMEDOUT or -EPROTO.
 */
int broker_open_events(const struct plan_domain *domain, int *fds);
