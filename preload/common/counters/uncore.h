/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/counters/bank.h"

/*
 * Turns the running totals of a domain's events (a socket's memory controllers, its energy, the
 * user's events) into counts, wherever the totals come from.
 */
struct uncore {
	const struct plan_domain *domain;
	struct bank_reading *readings; /* for the caller to fill: one for each event */
	struct counter_group *counters;
	uint64_t read_at_ns;
};

/* 0 or -ENOMEM. */
int uncore_init(struct uncore *uncore, const struct plan_domain *domain, struct arena *arena);

/* Counts from the present readings on, which were taken at this instant. */
void uncore_start(struct uncore *uncore, uint64_t read_at_ns);

/* Adds what was counted up to the present readings, which were asked for at this instant. */
void uncore_account(struct uncore *uncore, uint64_t asked_at_ns, struct dump_counts *counts);
void uncore_settle(struct uncore *uncore, struct dump_counts *counts);
