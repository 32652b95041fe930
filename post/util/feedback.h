/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "preload/common/base/macro.h"

/* What went wrong and what to do next, for the caller to print or to pass over. */
struct failure {
	char text[1024];
};

/* Returns the error, which is negative. */
int failure_set(struct failure *failure, int error, const char *format, ...) PRINTF_LIKE(3);
