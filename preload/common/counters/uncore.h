/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/counters/group.h"

/* The counters of one domain: a socket's memory controllers, its energy, the user's events. */
struct uncore {
	const struct plan_domain *domain;
	struct counter_group *counters;
	int *fds; /* or -errno */
	uint64_t read_at_ns;
};

/*
 * Opens and starts the domain's events. One that does not open is reported as a fault by every
 * read, so the only error is -ENOMEM.
 */
int uncore_open(struct uncore *uncore, const struct plan_domain *domain, bool through_broker,
		struct arena *arena);
/* Adds what was counted since the last call. */
void uncore_read(struct uncore *uncore, struct dump_counts *counts);
void uncore_settle(struct uncore *uncore, struct dump_counts *counts);
void uncore_close(struct uncore *uncore);
