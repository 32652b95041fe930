/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/lib/os/origin.h"

/* How a record passes through exec: in a variable, which names the process, its job and its step.
 */

#define CONTINUATION_BYTES (2 * JOB_ID_SIZE + 64)

/* Makes the entry for the next program's environment. False if it does not fit. */
bool continuation_write(char entry[CONTINUATION_BYTES], const struct dump_job *job);

/*
 * If this program continues a record, gives its origin that job and step and returns true. It takes
 * the variable away, since the application would not have had it without us.
 */
bool continuation_take(void);

/* Only takes the variable away. */
void continuation_discard(void);
