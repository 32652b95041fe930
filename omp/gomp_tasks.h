/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

typedef void (*gomp_body)(void *data);

/*
 * A function that runs the task's body and counts that as work, for libgomp runs tasks within its
 * barriers. Once there are too many different bodies, it is the body itself.
 */
gomp_body gomp_timed_task(gomp_body body);
