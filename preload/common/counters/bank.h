/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/counters/group.h"

/* Some of a domain's events, open and running. Each is opened alone, and has its own times. */
struct bank {
	const struct plan_domain *domain;
	size_t first; /* its events are those from this index up to the end */
	size_t end;
	int *fds; /* or -errno, by the same indices */
	uint32_t turn_count;
	uint64_t began_ns;
};

/* One event's running totals. They mean nothing if there is a fault. */
struct bank_reading {
	uint64_t value;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t fault; /* enum fault */
};

#define BANK_ALL_TURNS UINT32_MAX

/* A closed bank. 0 or -ENOMEM. */
int bank_init(struct bank *bank, const struct plan_domain *domain, size_t first, size_t end,
	      struct arena *arena);

/* Opens the events and starts them all. One that does not open is a fault in each read. */
void bank_open(struct bank *bank, bool through_broker);

/* Starts the events of this turn, and stops the others. Both turns may be BANK_ALL_TURNS. */
void bank_give_turn(const struct bank *bank, uint32_t turn, uint32_t last_turn);

/* Sets its events' readings, in an array that has one for each of the domain's. */
void bank_read(const struct bank *bank, struct bank_reading *readings);

void bank_close(struct bank *bank);
