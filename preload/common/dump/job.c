/* SPDX-License-Identifier: BSD-3-Clause */
#include "preload/common/dump/job.h"

/* clang-format off */
const struct wire_layout dump_job_layout = WIRE_LAYOUT(struct dump_job,
	WIRE_VALUE(struct dump_job, id),
	WIRE_VALUE(struct dump_job, step),
	WIRE_VALUE(struct dump_job, restarts),
	WIRE_VALUE(struct dump_job, scheduler),
	WIRE_VALUE(struct dump_job, cluster),
	WIRE_VALUE(struct dump_job, array_job),
	WIRE_VALUE(struct dump_job, array_task),
	WIRE_VALUE(struct dump_job, user),
	WIRE_VALUE(struct dump_job, account),
	WIRE_VALUE(struct dump_job, partition),
	WIRE_VALUE(struct dump_job, name),
	WIRE_VALUE(struct dump_job, run),
	WIRE_VALUE(struct dump_job, label));
/* clang-format on */
