/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "preload/common/base/macro.h"

/* How the code below the commands tells of a failure, and of the progress of long work. */

/* What went wrong and what to do next, for the caller to print or to pass over. */
struct failure {
	char text[1024];
};

/* Returns the error, which is negative. */
int failure_set(struct failure *failure, int error, const char *format, ...) PRINTF_LIKE(3);

/* One line on a terminal's stderr, which appears only once the work has taken a while. */
struct progress {
	uint64_t total; /* bytes; set it first */
	bool wanted;
	_Atomic uint64_t done;
	_Atomic uint64_t next_ns;
	atomic_bool shown;
};

void progress_begin(struct progress *progress, bool wanted);
/* From any thread. */
void progress_add(struct progress *progress, uint64_t bytes);
void progress_end(struct progress *progress);
