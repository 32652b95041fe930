/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/* Tests events that count for whole sockets, and adds them to the plan's domains. */

struct domain_test {
	int error; /* of an event that did not open or run (-EBUSY), or 0 */
	const struct plan_event *culprit;
	size_t counting; /* how many PMUs count, each once for each of its CPUs */
	size_t failing;
	bool multiplexed;
};

/* Opens, runs, reads and closes a sample of the events, which is enough to judge them all. */
struct domain_test domains_test(struct probe *probe, const struct socket_event *events,
				bool through_broker);

/* 0, or -E2BIG with nothing added. */
int domains_add(struct probe *probe, const struct socket_event *events);

/* Puts an event at the head of a list, for each of these CPUs. */
void domains_prepend(struct probe *probe, struct socket_event **events,
		     const struct plan_event *event, const struct cpulist *cpus);
