/* SPDX-License-Identifier: BSD-3-Clause */
/* Compiles only if omp/ompt.h agrees with the real header. */
#include <omp-tools.h>
#include <stddef.h>

#include "omp/ompt.h"

#define SAME(ours, real) _Static_assert((int)(ours) == (int)(real), #ours)

SAME(TOOL_THREAD_BEGIN, ompt_callback_thread_begin);
SAME(TOOL_PARALLEL_BEGIN, ompt_callback_parallel_begin);
SAME(TOOL_PARALLEL_END, ompt_callback_parallel_end);
SAME(TOOL_TASK_SCHEDULE, ompt_callback_task_schedule);
SAME(TOOL_IMPLICIT_TASK, ompt_callback_implicit_task);
SAME(TOOL_SYNC_REGION_WAIT, ompt_callback_sync_region_wait);
SAME(TOOL_SET_ALWAYS, ompt_set_always);
SAME(TOOL_THREAD_WORKER, ompt_thread_worker);
SAME(TOOL_SCOPE_BEGIN, ompt_scope_begin);
SAME(sizeof(union tool_data), sizeof(ompt_data_t));
SAME(sizeof(struct tool), sizeof(ompt_start_tool_result_t));
SAME(offsetof(struct tool, finalize), offsetof(ompt_start_tool_result_t, finalize));
SAME(offsetof(struct tool, data), offsetof(ompt_start_tool_result_t, tool_data));

/* The parameters of the callbacks in omp/ompt.c, which takes enums as ints. */
#define TAKES(name, ...) \
	SAME(__builtin_types_compatible_p(void (*)(__VA_ARGS__), ompt_callback_##name##_t), 1)

typedef ompt_data_t *data;

TAKES(thread_begin, ompt_thread_t, data);
TAKES(parallel_begin, data, const ompt_frame_t *, data, unsigned int, int, const void *);
TAKES(parallel_end, data, data, int, const void *);
TAKES(implicit_task, ompt_scope_endpoint_t, data, data, unsigned int, unsigned int, int);
TAKES(sync_region, ompt_sync_region_t, ompt_scope_endpoint_t, data, data, const void *);
TAKES(task_schedule, data, ompt_task_status_t, data);

int main(void)
{
	return 0;
}
