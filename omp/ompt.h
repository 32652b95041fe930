/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>

/*
 * As much of OpenMP 5's tool interface as we use, so that building needs no omp-tools.h.
 * tests/programs/check_ompt.c holds it against that header.
 */

enum tool_event {
	TOOL_THREAD_BEGIN = 1,
	TOOL_PARALLEL_BEGIN = 3,
	TOOL_PARALLEL_END = 4,
	TOOL_TASK_SCHEDULE = 6,
	TOOL_IMPLICIT_TASK = 7,
	TOOL_SYNC_REGION_WAIT = 16,
};

enum {
	TOOL_SET_ALWAYS = 5,
	TOOL_THREAD_WORKER = 2,
	TOOL_SCOPE_BEGIN = 1,
};

union tool_data {
	uint64_t value;
	void *pointer;
};

typedef void (*tool_function)(void);
typedef tool_function (*tool_lookup)(const char *name);
typedef int (*tool_set_callback)(enum tool_event event, tool_function callback);

struct tool {
	int (*initialize)(tool_lookup lookup, int device, union tool_data *data);
	void (*finalize)(union tool_data *data);
	union tool_data data;
};
