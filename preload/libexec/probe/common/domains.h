/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/libexec/probe/common/context.h"

/* Puts events that are counted for whole sockets into the plan, once they are seen to count. */

struct domain_test {
	int error; /* of an event that did not open or run (-EBUSY), or 0 */
	const struct plan_event *culprit;
	size_t counting; /* how many PMUs count, each once for each of its CPUs */
	size_t failing;
	bool multiplexed;
};

/* Opens, runs, reads and closes as few of the events as stand for them all. */
struct domain_test domains_test(struct probe *probe, const struct socket_event *events,
				bool through_broker);

/* 0, or -E2BIG with nothing added. */
int domains_add(struct probe *probe, const struct socket_event *events);

/* Puts an event at the head of a list, for each of these CPUs. */
void domains_prepend(struct probe *probe, struct socket_event **events,
		     const struct plan_event *event, const struct cpulist *cpus);
