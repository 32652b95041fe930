/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints what omp/ompt.h declares; with REAL, the same of omp-tools.h, whose callbacks it checks.
 */
#include <stddef.h>
#include <stdio.h>

#ifdef REAL
#include <omp-tools.h>

/* The parameters of the callbacks in omp/ompt.c, which takes enums as ints. */
#define TAKES(name, ...)                                                                       \
	_Static_assert(                                                                        \
		__builtin_types_compatible_p(void (*)(__VA_ARGS__), ompt_callback_##name##_t), \
		#name)

typedef ompt_data_t *data;

TAKES(thread_begin, ompt_thread_t, data);
TAKES(parallel_begin, data, const ompt_frame_t *, data, unsigned int, int, const void *);
TAKES(parallel_end, data, data, int, const void *);
TAKES(implicit_task, ompt_scope_endpoint_t, data, data, unsigned int, unsigned int, int);
TAKES(sync_region, ompt_sync_region_t, ompt_scope_endpoint_t, data, data, const void *);
TAKES(task_create, data, const ompt_frame_t *, data, int, int, const void *);
TAKES(task_schedule, data, ompt_task_status_t, data);
#else
#include "omp/ompt.h"
#endif

#define SHOW(value) printf("%s %ld\n", #value, (long)(value))

int main(void)
{
	SHOW(ompt_callback_thread_begin);
	SHOW(ompt_callback_parallel_begin);
	SHOW(ompt_callback_parallel_end);
	SHOW(ompt_callback_task_create);
	SHOW(ompt_callback_task_schedule);
	SHOW(ompt_callback_implicit_task);
	SHOW(ompt_callback_sync_region_wait);
	SHOW(ompt_set_always);
	SHOW(ompt_thread_worker);
	SHOW(ompt_scope_begin);
	SHOW(ompt_parallel_league);
	SHOW(ompt_task_initial);
	SHOW(ompt_task_taskwait);
	SHOW(ompt_taskwait_complete);
	SHOW(sizeof(ompt_data_t));
	SHOW(sizeof(ompt_start_tool_result_t));
	SHOW(offsetof(ompt_start_tool_result_t, finalize));
	SHOW(offsetof(ompt_start_tool_result_t, tool_data));
	return 0;
}
