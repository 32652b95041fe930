/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/api/runtime.h"

/* The sources that were linked in, and the recorders that have announced themselves. */

#define SOURCES_MAX 8

const struct source *const *sources_first(void);
size_t sources_count(void);
unsigned int sources_slowdown(void);

struct domain_sources {
	const struct domain_source *const *items;
	size_t count;
};

struct domain_sources domain_sources_all(void);

extern const struct recorder *_Atomic recorders[RECORDER_COUNT];

/* Calls one function of every recorder that has it. */
#define RECORDERS_CALL(function, ...)                               \
	for (int slot_ = 0; slot_ < RECORDER_COUNT; slot_++)        \
		if (recorders[slot_] && recorders[slot_]->function) \
	recorders[slot_]->function(__VA_ARGS__)
