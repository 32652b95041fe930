/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/counters/core.h"

/*
 * Which group has the counters that the permanent groups leave. The kernel's rotation would take
 * those off too, so that the FLOPs were scaled, and would do so with a timer on every CPU.
 */
struct turns {
	const struct plan *plan;
	size_t current;		 /* or NO_GROUP */
	size_t last[DUTY_COUNT]; /* the group of each duty that last had a turn */
	size_t count[DUTY_COUNT];
	uint64_t began_ns;
	uint64_t ends_ns; /* UINT64_MAX if the current turn lasts for ever */
	uint64_t glimpse_at_ns;
};

void turns_init(struct turns *turns, const struct plan *plan);

/* A window opens, which may be short: so glimpses are frequent for a while. */
void turns_begin(struct turns *turns, uint64_t now_ns);

/* Begins the next turn, if the current one is over. */
void turns_advance(struct turns *turns, uint64_t now_ns);
