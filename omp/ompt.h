/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>

/*
 * As much of OpenMP 5.1's tool interface as we use, under its own names, so that building needs no
 * omp-tools.h. tests/programs/check_ompt.c holds it against that header.
 */

typedef enum {
	ompt_callback_thread_begin = 1,
	ompt_callback_parallel_begin = 3,
	ompt_callback_parallel_end = 4,
	ompt_callback_task_create = 5,
	ompt_callback_task_schedule = 6,
	ompt_callback_implicit_task = 7,
	ompt_callback_sync_region_wait = 16,
} ompt_callbacks_t;

enum {
	ompt_set_always = 5,
	ompt_thread_worker = 2,
	ompt_scope_begin = 1,
	ompt_parallel_league = 0x40000000,
	ompt_task_initial = 0x1,
	ompt_task_taskwait = 0x10,
	ompt_taskwait_complete = 8,
};

typedef union {
	uint64_t value;
	void *ptr;
} ompt_data_t;

typedef void (*ompt_callback_t)(void);
typedef void (*ompt_interface_fn_t)(void);
typedef ompt_interface_fn_t (*ompt_function_lookup_t)(const char *name);
typedef int (*ompt_set_callback_t)(ompt_callbacks_t event, ompt_callback_t callback);

typedef struct {
	int (*initialize)(ompt_function_lookup_t lookup, int device, ompt_data_t *tool_data);
	void (*finalize)(ompt_data_t *tool_data);
	ompt_data_t tool_data;
} ompt_start_tool_result_t;
